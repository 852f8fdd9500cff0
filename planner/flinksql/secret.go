package flinksql

import (
	"strings"

	"streamsql/internal/option"
	"streamsql/internal/redact"
)

// A blank is a part of a string literal that is filled in when the job is submitted. It
// is one of these letters and a text, between two NULs, which no text can hold.
const (
	blankMark = "\x00"

	// secretBlank names a secret, and passwordBlank holds a password that was given as an option.
	secretBlank, passwordBlank = "s", "p"
	// These two are the same within the double quotes of a Java login line.
	secretInLogin, passwordInLogin = "S", "P"
	// tokenBlank stands for what tells the job from all others.
	tokenBlank = "t"
)

func blank(kind, text string) string { return blankMark + kind + text + blankMark }

var loginEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)

// fill returns a statement without blanks. Each secret and password goes through shown.
func fill(statement, token string, secret, shown func(string) string) string {
	parts := strings.Split(statement, blankMark)
	for i := 1; i < len(parts); i += 2 {
		kind, text := parts[i][:1], parts[i][1:]
		switch kind {
		case tokenBlank:
			text = token
		case secretBlank, secretInLogin:
			text = shown(secret(text))
		default:
			text = shown(text)
		}
		if kind == secretInLogin || kind == passwordInLogin {
			text = loginEscapes.Replace(text)
		}
		parts[i] = strings.ReplaceAll(text, "'", "''")
	}
	return strings.Join(parts, "")
}

// Reveal returns the statements that the cluster is given, and what hides their secrets and passwords in other text.
func Reveal(script []string, token string, secret func(name string) string) (statements []string, scrubber redact.Scrubber) {
	for _, statement := range script {
		statements = append(statements, fill(statement, token, secret, func(value string) string {
			for _, form := range []string{value, loginEscapes.Replace(value)} {
				scrubber.Add(form)
				scrubber.Add(strings.ReplaceAll(form, "'", "''"))
			}
			return value
		}))
	}
	return statements, scrubber
}

// Show returns the lines of a script, without its secrets and passwords.
func Show(script []string) (lines []string) {
	hide := func(string) string { return option.Redacted }
	for _, statement := range script {
		lines = append(lines, strings.Split(redact.Text(fill(statement, "JOB", hide, hide))+";", "\n")...)
	}
	return lines
}
