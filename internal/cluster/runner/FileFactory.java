import java.util.Map;
import java.util.Set;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.legacy.table.connector.source.SourceFunctionProvider;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.abilities.SupportsWatermarkPushDown;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.types.logical.RowType;

/** Offers a {@link FileReader} as 'connector' = 'pg-files'. */
public class FileFactory implements DynamicTableSourceFactory {
  @Override
  public String factoryIdentifier() {
    return "pg-files";
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of();
  }

  @Override
  public DynamicTableSource createDynamicTableSource(Context context) {
    return new Source(context, null);
  }

  private static class Source implements ScanTableSource, SupportsWatermarkPushDown {
    private final DynamicTableFactory.Context table;
    private final Map<String, String> options, settings;
    private WatermarkStrategy<RowData> watermarks;

    Source(DynamicTableFactory.Context table, WatermarkStrategy<RowData> watermarks) {
      this.table = table;
      this.watermarks = watermarks;
      options = table.getCatalogTable().getOptions();
      settings = new FormatFactory().settings(Configuration.fromMap(options), "pg.");
    }

    @Override
    public ChangelogMode getChangelogMode() {
      return Format.mode(settings);
    }

    @Override
    public void applyWatermark(WatermarkStrategy<RowData> strategy) {
      watermarks = strategy;
    }

    /** The columns of PARTITIONED BY come last. One task reads changes, for their order, and a watched table that has a watermark. */
    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
      RowType all = (RowType) table.getPhysicalRowDataType().getLogicalType();
      int recorded = all.getFieldCount() - table.getCatalogTable().getPartitionKeys().size();
      Format format = Format.of(new RowType(all.getFields().subList(0, recorded)), settings);
      boolean bounded = !options.containsKey("source.monitor-interval"), ordered = !getChangelogMode().equals(ChangelogMode.insertOnly());
      if (ordered || !bounded && watermarks != null) {
        return SourceFunctionProvider.of(new FileReader(options, all, format, watermarks, ordered), bounded);
      }
      return SourceFunctionProvider.of(new FileReader.Parallel(options, all, format, watermarks), bounded);
    }

    @Override
    public DynamicTableSource copy() {
      return new Source(table, watermarks);
    }

    @Override
    public String asSummaryString() {
      return "files";
    }
  }
}
