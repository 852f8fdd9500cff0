package parser

import (
	"strings"

	"streamsql/parser/ast"
)

// withOptions reads WITH (key = value, ...), if it is next.
func (p *parser) withOptions() []ast.Option {
	if !p.isSeq("with", "(") {
		return nil
	}
	p.next()
	return p.options()
}

// options reads (key [= value], ...).
func (p *parser) options() []ast.Option {
	p.sensitive = true
	options := optionalList(p, func(p *parser) ast.Option {
		option := ast.Option{Pos: p.pos(), Key: p.optionKey()}
		if p.accept("=") {
			p.optionValue(&option)
		}
		return option
	})
	p.sensitive = false
	return options
}

// optionKey reads a string, or words that are joined by dots and dashes.
func (p *parser) optionKey() string {
	if p.tok.kind == tokenString {
		return p.takeText()
	}
	first := p.label().Name
	if !p.is(".") && !p.is("-") {
		return first
	}
	parts := []string{first}
	for p.is(".") || p.is("-") {
		parts = append(parts, p.takeText(), p.label().Name)
	}
	return strings.Join(parts, "")
}

func (p *parser) optionValue(option *ast.Option) {
	option.ValuePos = p.pos()
	switch {
	case p.tok.kind == tokenString:
		option.Kind, option.Value = ast.OptionString, p.takeText()
	case p.is("secret") && p.peek(1).isName():
		p.next()
		option.Kind, option.Value = ast.OptionSecret, p.name().String()
	case p.is("interval") && p.peek(1).kind == tokenString:
		p.next()
		option.Kind, option.Value = ast.OptionString, p.takeText()
		if p.tok.kind == tokenWord {
			option.Value += " " + p.takeText()
		}
	case p.tok.isLabel():
		option.Kind, option.Value = ast.OptionWord, p.optionKey()
	case p.is("*"):
		option.Kind, option.Value = ast.OptionWord, p.takeText()
	case p.is("("):
		option.Kind, option.List = ast.OptionList, p.identList()
	default:
		option.Kind, option.Value = ast.OptionNumber, p.signedNumber()
	}
}

// utilityOption reads the "key [value]" of COPY, EXPLAIN and VACUUM.
func (p *parser) utilityOption() ast.Option {
	option := ast.Option{Pos: p.pos(), Key: p.label().Name}
	if !p.is(",") && !p.is(")") {
		p.optionValue(&option)
	}
	return option
}

// flags reads any of the words, with or without commas, as options without values.
func (p *parser) flags(words ...string) (options []ast.Option) {
	for {
		option := ast.Option{Pos: p.pos(), Key: p.acceptAny(words...)}
		if option.Key == "" {
			return options
		}
		options = append(options, option)
		p.accept(",")
	}
}

// truth returns the value of a Boolean option.
func (p *parser) truth(option ast.Option) bool {
	switch fold(option.Value) {
	case "true", "on", "1":
		return true
	case "false", "off", "0":
		return false
	}
	if option.Kind != ast.OptionBare {
		p.failAt(option.ValuePos, "%s requires a Boolean value", option.Key)
	}
	return true
}
