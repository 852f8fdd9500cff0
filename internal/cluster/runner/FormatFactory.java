import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.format.DecodingFormat;
import org.apache.flink.table.connector.format.EncodingFormat;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DeserializationFormatFactory;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.SerializationFormatFactory;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.Collector;

/** Offers a {@link Format} to Flink's connectors, as 'format' = 'pg'. */
public class FormatFactory implements DeserializationFormatFactory, SerializationFormatFactory {
  @Override
  public String factoryIdentifier() {
    return "pg";
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Stream.of("syntax", "key", "zone", "ignore-parse-errors", "timestamp-format.standard", "timestamp-unit", "encode.ignore-null-fields",
            "fail-on-missing-field", "field-delimiter", "quote-character", "null-literal", "allow-comments", "trim-spaces", "header")
        .map(key -> ConfigOptions.key(key).stringType().noDefaultValue()).collect(Collectors.toSet());
  }

  /** Returns the format's options, from a configuration in which they have a prefix. */
  Map<String, String> settings(ReadableConfig config, String prefix) {
    Map<String, String> settings = new HashMap<>();
    for (ConfigOption<?> option : optionalOptions()) {
      config.getOptional(ConfigOptions.key(prefix + option.key()).stringType().noDefaultValue()).ifPresent(value -> settings.put(option.key(), value));
    }
    return settings;
  }

  @Override
  public DecodingFormat<DeserializationSchema<RowData>> createDecodingFormat(DynamicTableFactory.Context table, ReadableConfig config) {
    Map<String, String> settings = settings(config, "");
    return new DecodingFormat<>() {
      @Override
      public ChangelogMode getChangelogMode() {
        return Format.mode(settings);
      }

      @Override
      public DeserializationSchema<RowData> createRuntimeDecoder(DynamicTableSource.Context context, DataType type) {
        return new Decoder(Format.of((RowType) type.getLogicalType(), settings), context.createTypeInformation(type));
      }
    };
  }

  @Override
  public EncodingFormat<SerializationSchema<RowData>> createEncodingFormat(DynamicTableFactory.Context table, ReadableConfig config) {
    Map<String, String> settings = settings(config, "");
    return new EncodingFormat<>() {
      @Override
      public ChangelogMode getChangelogMode() {
        return Format.mode(settings);
      }

      @Override
      public SerializationSchema<RowData> createRuntimeEncoder(DynamicTableSink.Context context, DataType type) {
        Format format = Format.of((RowType) type.getLogicalType(), settings);
        return row -> format.write(row).getBytes(StandardCharsets.UTF_8);
      }
    };
  }

  private static class Decoder implements DeserializationSchema<RowData> {
    private final Format format;
    private final TypeInformation<RowData> type;

    Decoder(Format format, TypeInformation<RowData> type) {
      this.format = format;
      this.type = type;
    }

    @Override
    public void deserialize(byte[] message, Collector<RowData> out) {
      if (message == null) return;
      List<RowData> rows = new ArrayList<>();
      try {
        String record = Texts.pg_trim(new String(message, StandardCharsets.UTF_8), "\r\n", false, true);
        if (!format.read(record, null, rows::add)) throw new Runner.Fault("a quote is not closed");
      } catch (Runner.Fault e) {
        format.reject(e, "a message cannot be read: ");
      }
      rows.forEach(out::collect);
    }

    @Override
    public RowData deserialize(byte[] message) {
      throw new UnsupportedOperationException("a message may hold several rows");
    }

    @Override
    public boolean isEndOfStream(RowData row) {
      return false;
    }

    @Override
    public TypeInformation<RowData> getProducedType() {
      return type;
    }
  }
}
