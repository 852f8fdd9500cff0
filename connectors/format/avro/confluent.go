package avro

import (
	"cmp"
	"context"
	"encoding/binary"

	"streamsql/connectors/format"
	"streamsql/connectors/format/internal/typed"
	"streamsql/connectors/internal/keystore"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

var (
	confluentOptions = newCommon("avro-confluent", "The schema, in JSON, that is registered and written. Unset, it is derived from the columns.")

	registryURL  = option.New("avro-confluent.url", "URL", "The schema registry.", parseURL).Required().Secret()
	subject      = option.String("avro-confluent.subject", "Where the schema is registered. Unset, it is the topic followed by `-key` or `-value`.")
	autoRegister = option.Bool("avro-confluent.properties.auto.register.schemas", "If false, the schema must be registered already.").Default("true")
	userInfo     = option.String("avro-confluent.basic-auth.user-info", "A user and a password, as `user:password`.").Secret()
	bearerToken  = option.String("avro-confluent.bearer-auth.token", "A token, in their place.").Secret()
	trustFile    = option.String("avro-confluent.ssl.truststore.location", "A PEM file of the authorities to trust. Unset, they are the system's.")
	keyFile      = option.String("avro-confluent.ssl.keystore.location", "A PEM file with the client's private key and certificates.")
)

// A message is a zero, the id of its schema in four bytes, and a record.
const prefixSize = 5

type confluentFormat struct{}

func (confluentFormat) Options() option.Set {
	return option.Set{
		registryURL, subject, confluentOptions.schema, confluentOptions.legacy, autoRegister, userInfo, bearerToken, trustFile, keyFile,
		confluentOptions.ignoreErrors,
		option.NoEffect("avro-confluent.basic-auth.credentials-source"), option.NoEffect("avro-confluent.bearer-auth.credentials-source"),
		option.Refused("avro-confluent.ssl.#", keystore.PEMOnly),
	}
}

func (confluentFormat) Codec(s format.Schema) (format.Codec, error) {
	if !s.Messages {
		return nil, sqlerr.Unsupported("the format avro-confluent in files").WithHint("Use 'avro': a file holds its own schema.")
	}
	t, err := confluentOptions.table(s)
	return &confluentCodec{table: t, registry: newRegistry(s)}, err
}

type confluentCodec struct {
	*table
	*registry
	// prefix begins each message that is written.
	prefix []byte
}

func (c *confluentCodec) Register(ctx context.Context) error {
	name := cmp.Or(subject.Get(c.Options), c.Subject)
	if name == "" {
		return sqlerr.New(sqlerr.InvalidParameterValue, "option %q is required to write this table", subject.Key())
	}
	if err := cmp.Or(c.unwritable, c.unshowable); err != nil {
		return err
	}
	id, err := c.idOf(ctx, name, c.text, autoRegister.Get(c.Options))
	c.prefix = binary.BigEndian.AppendUint32([]byte{0}, id)
	return err
}

func (c *confluentCodec) NewEncoder() format.Encoder {
	if c.prefix == nil {
		return &messageEncoder{err: sqlerr.Unsupported("writing avro-confluent through a connector that does not register its schema")}
	}
	return &messageEncoder{root: c.bind(c.own), prefix: c.prefix}
}

func (c *confluentCodec) NewDecoder() format.Decoder {
	return &confluentDecoder{codec: c, roots: map[uint32]*binding{}}
}

type confluentDecoder struct {
	codec *confluentCodec
	roots map[uint32]*binding
}

var unframed = typed.Failed(sqlerr.New(sqlerr.InvalidBinaryRepresentation, "the message does not begin with a zero and the id of a schema").
	WithHint("If it was written without a registry, use the format 'avro'."))

func (d *confluentDecoder) Decode(block format.Block, out *format.Rows) {
	var root *binding
	var last uint32
	for span := range block.Messages() {
		message := block.Data[span.Start:span.End]
		if len(message) < prefixSize || message[0] != 0 {
			out.Reject(out.Len(), unframed.At(span))
			continue
		}
		if id := binary.BigEndian.Uint32(message[1:]); root == nil || id != last {
			if root, last = d.roots[id], id; root == nil {
				s, err := d.codec.schemaOf(id)
				if err != nil {
					if out.Reject(out.Len(), format.Fault{Record: span, Err: err}); err.Code == sqlerr.ConnectionFailure {
						return // The whole block will be read again.
					}
					continue
				}
				root = d.codec.bind(s)
				d.roots[id] = root
			}
		}
		readMessage(root, message[prefixSize:], span, out)
	}
}
