import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.legacy.table.connector.source.SourceFunctionProvider;
import org.apache.flink.streaming.api.functions.sink.legacy.SinkFunction;
import org.apache.flink.streaming.api.functions.source.legacy.SourceFunction;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.format.DecodingFormat;
import org.apache.flink.table.connector.format.EncodingFormat;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.legacy.SinkFunctionProvider;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.factories.DeserializationFormatFactory;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.factories.SerializationFormatFactory;
import org.apache.flink.table.functions.LookupFunction;

/**
 * Takes the place of a connector that Flink comes without, and has the options that its manual lists. A topic is
 * the lines of the file that 'properties.client.id' names. A database has, for each even integer, that and "row N".
 */
public abstract class StandIn implements DynamicTableSourceFactory, DynamicTableSinkFactory {
  private static final String TOPICS = "topic key.format value.format key.fields-prefix value.fields-include scan.bounded.mode "
      + "scan.bounded.specific-offsets scan.bounded.timestamp-millis sink.delivery-guarantee sink.transactional-id-prefix ";

  public static class Kafka extends StandIn {
    public Kafka() {
      super("kafka", TOPICS + "format topic-pattern key.fields scan.startup.mode scan.startup.specific-offsets "
          + "scan.startup.timestamp-millis scan.topic-partition-discovery.interval sink.partitioner");
    }
  }

  public static class UpsertKafka extends StandIn {
    public UpsertKafka() {
      super("upsert-kafka", TOPICS);
    }
  }

  public static class Jdbc extends StandIn {
    public Jdbc() {
      super("jdbc", "url table-name username password scan.fetch-size scan.auto-commit filter.handling.policy lookup.cache "
          + "lookup.partial-cache.max-rows lookup.partial-cache.expire-after-write lookup.partial-cache.cache-missing-key");
    }
  }

  private final String name, keys;

  StandIn(String name, String keys) {
    this.name = name;
    this.keys = keys;
  }

  private static ConfigOption<String> option(String key) {
    return ConfigOptions.key(key).stringType().noDefaultValue();
  }

  public String factoryIdentifier() { return name; }

  public Set<ConfigOption<?>> requiredOptions() { return Set.of(); }

  public Set<ConfigOption<?>> optionalOptions() {
    return Arrays.stream(keys.split(" ")).map(StandIn::option).collect(Collectors.toSet());
  }

  private static ConfigOption<String> valueFormat(Map<String, String> options) {
    return option(options.containsKey("format") ? "format" : "value.format");
  }

  public DynamicTableSource createDynamicTableSource(DynamicTableFactory.Context table) {
    FactoryUtil.TableFactoryHelper helper = FactoryUtil.createTableFactoryHelper(this, table);
    Map<String, String> options = table.getCatalogTable().getOptions();
    helper.discoverOptionalDecodingFormat(DeserializationFormatFactory.class, option("key.format"));
    DecodingFormat<DeserializationSchema<RowData>> format =
        helper.discoverOptionalDecodingFormat(DeserializationFormatFactory.class, valueFormat(options)).orElse(null);
    helper.validateExcept("properties.");
    class Source implements ScanTableSource, LookupTableSource {
      public ChangelogMode getChangelogMode() {
        return name.equals("kafka") ? format.getChangelogMode() : name.equals("jdbc") ? ChangelogMode.insertOnly() : ChangelogMode.upsert(false);
      }

      public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
        return SourceFunctionProvider.of(new Reader(options.get("properties.client.id"), format.createRuntimeDecoder(context, table.getPhysicalRowDataType())), true);
      }

      public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) { return LookupFunctionProvider.of(new Finder()); }

      public DynamicTableSource copy() { return this; }

      public String asSummaryString() { return name; }
    }
    return new Source();
  }

  public DynamicTableSink createDynamicTableSink(DynamicTableFactory.Context table) {
    FactoryUtil.TableFactoryHelper helper = FactoryUtil.createTableFactoryHelper(this, table);
    Map<String, String> options = table.getCatalogTable().getOptions();
    helper.discoverOptionalEncodingFormat(SerializationFormatFactory.class, option("key.format"));
    EncodingFormat<SerializationSchema<RowData>> format =
        helper.discoverOptionalEncodingFormat(SerializationFormatFactory.class, valueFormat(options)).orElse(null);
    helper.validateExcept("properties.");
    return new DynamicTableSink() {
      public ChangelogMode getChangelogMode(ChangelogMode requested) { return name.equals("kafka") ? format.getChangelogMode() : ChangelogMode.upsert(); }

      public SinkRuntimeProvider getSinkRuntimeProvider(DynamicTableSink.Context context) {
        return SinkFunctionProvider.of(
            new Writer(options.get("properties.client.id"), format == null ? null : format.createRuntimeEncoder(context, table.getPhysicalRowDataType())));
      }

      public DynamicTableSink copy() { return this; }

      public String asSummaryString() { return name; }
    };
  }

  record Reader(String file, DeserializationSchema<RowData> format) implements SourceFunction<RowData> {
    public void run(SourceContext<RowData> out) throws Exception {
      List<RowData> rows = new ArrayList<>();
      for (String line : Files.readAllLines(Path.of(file))) format.deserialize(line.getBytes("UTF-8"), new ListCollector<>(rows));
      synchronized (out.getCheckpointLock()) {
        rows.forEach(out::collect);
      }
    }

    public void cancel() {}
  }

  record Writer(String file, SerializationSchema<RowData> format) implements SinkFunction<RowData> {
    public void invoke(RowData row, SinkFunction.Context context) throws Exception {
      if (file == null) return;
      Files.writeString(Path.of(file), new String(format.serialize(row), "UTF-8") + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }
  }

  public static class Finder extends LookupFunction {
    public Collection<RowData> lookup(RowData key) {
      return key.isNullAt(0) || key.getInt(0) % 2 != 0 ? List.of() : List.of(GenericRowData.of(key.getInt(0), StringData.fromString("row " + key.getInt(0))));
    }
  }
}
