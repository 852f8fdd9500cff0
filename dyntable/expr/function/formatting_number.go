package function

import (
	"streamsql/changelog/decimal"
	"streamsql/dyntable/expr/template"
	"streamsql/internal/sqlerr"
)

type numberTemplateArg = prepared[*template.Number]

func init() {
	register(formattingFamily, func(f *family) {
		const doc = "Writes a number by one of PostgreSQL's templates."
		templates := preparedTemplate(template.ForNumbers)
		f.add("to_char", doc,
			append2(tNumeric, templates, tText, func(dst []byte, d decimal.Decimal, t numberTemplateArg) ([]byte, *sqlerr.Error) {
				if t.err != nil {
					return dst, t.err
				}
				return t.value.Append(dst, d), nil
			}))
		for _, t := range (types{tInt4.Type, tInt8.Type}) {
			f.add("to_char", doc, castingArgs("to_char", types{t, tText.Type}, types{tNumeric.Type}, tText.Type))
		}
		floats := func(c codec[float64], bitSize int) body {
			return append2(c, templates, tText, func(dst []byte, x float64, t numberTemplateArg) ([]byte, *sqlerr.Error) {
				if t.err != nil {
					return dst, t.err
				}
				return t.value.AppendFloat(dst, x, bitSize), nil
			})
		}
		f.add("to_char", doc, floats(tFloat4, 32), floats(tFloat8, 64))
		f.add("to_number", "Reads a number by a template.",
			try2(tText, templates, tNumeric, func(text string, t numberTemplateArg) (decimal.Decimal, *sqlerr.Error) {
				if t.err != nil {
					return decimal.Decimal{}, t.err
				}
				return t.value.Parse(text)
			}))
	})
}
