import java.io.Serializable;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.types.RowKind;

/** Reads and writes records by the server's rules, which Flink's own formats do not follow. */
abstract class Format implements Serializable {
  /** A VARCHAR of this length is the text of a numeric that no DECIMAL holds. */
  private static final int NUMERIC_LENGTH = 2_000_000_000;
  private static final Pattern NUMBER = Pattern.compile("-?[0-9]+(\\.[0-9]+)?");
  private static final Map<String, Integer> UNIT_DIGITS = Map.of("seconds", 0, "milliseconds", 3, "microseconds", 6, "nanoseconds", 9);

  final RowType type;
  final Map<String, String> options;
  final String syntax;
  /** The positions of a primary key by which each record replaces a row, or null. */
  final int[] key;

  Format(RowType type, Map<String, String> options) {
    this.type = type;
    this.options = new HashMap<>(options);
    syntax = options.get("syntax");
    key = options.containsKey("key") ? Pattern.compile(";").splitAsStream(options.get("key")).mapToInt(Integer::parseInt).toArray() : null;
  }

  static Format of(RowType type, Map<String, String> options) {
    return options.get("syntax").equals("csv") ? new Csv(type, options) : new Json(type, options);
  }

  static ChangelogMode mode(Map<String, String> options) {
    if (options.containsKey("key")) return ChangelogMode.newBuilder().addContainedKind(RowKind.UPDATE_AFTER).addContainedKind(RowKind.DELETE).build();
    return options.get("syntax").endsWith("-json") ? ChangelogMode.all() : ChangelogMode.insertOnly();
  }

  /** What is known of the file that a record is in. */
  static class Place implements Serializable {
    private static final long serialVersionUID = 1; // It is in savepoints, which another build of the runner must read.
    /** The cell of each column, or null before the first row. */
    int[] cells;
  }

  /** Reads a record, of a message if place is null. It returns false if the record goes on in the next line. */
  abstract boolean read(String record, Place place, Consumer<GenericRowData> out);

  abstract String write(RowData row);

  boolean isSet(String option) {
    return Boolean.parseBoolean(options.get(option));
  }

  /** Fails the job for a record that cannot be read, unless such records are passed over. */
  void reject(RuntimeException cause, String place) {
    if (!isSet("ignore-parse-errors")) throw Runner.failure(cause, place);
  }

  GenericRowData row(RowKind kind, Object[] values) {
    for (int i = 0; i < values.length; i++) {
      if (values[i] == null && !type.getTypeAt(i).isNullable()) throw new Runner.Fault("column \"" + type.getFieldNames().get(i) + "\" is NULL");
    }
    return GenericRowData.ofKind(key != null && kind == RowKind.INSERT ? RowKind.UPDATE_AFTER : kind, values);
  }

  static boolean isNumeric(LogicalType t) {
    return t instanceof DecimalType || t instanceof VarCharType && ((VarCharType) t).getLength() == NUMERIC_LENGTH;
  }

  Object parse(String text, RowType.RowField column) {
    try {
      return parse(text, column.getType());
    } catch (Runner.Fault e) {
      throw new Runner.Fault("column \"" + column.getName() + "\": " + e.getMessage());
    }
  }

  private Object parse(String text, LogicalType t) {
    switch (t.getTypeRoot()) {
      case BOOLEAN: return Texts.pg_parse_boolean(text);
      case SMALLINT: return (short) integer(text, "smallint");
      case INTEGER: return (int) integer(text, "integer");
      case BIGINT: return integer(text, "bigint");
      case FLOAT: return (float) Floats.pg_parse_float(text, "real");
      case DOUBLE: return Floats.pg_parse_float(text, "double precision");
      case DECIMAL:
        int precision = ((DecimalType) t).getPrecision(), scale = ((DecimalType) t).getScale();
        return DecimalData.fromBigDecimal(Numbers.fit(Numbers.decimal(text), precision, scale), precision, scale);
      case VARCHAR:
        int length = ((VarCharType) t).getLength();
        return StringData.fromString(isNumeric(t) ? Numbers.pg_parse_numeric(text) : text.length() > length ? Texts.pg_varchar(text, length, false) : text);
      case DATE:
        if (syntax.equals("debezium-json") && NUMBER.matcher(text).matches()) return (int) integer(text, "integer");
        return (int) Times.pg_parse_timestamp(text, "").toLocalDate().toEpochDay();
      case TIMESTAMP_WITHOUT_TIME_ZONE: return timestamp(text, t, "");
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE: return timestamp(text, t, options.get("zone"));
      default: throw Numbers.invalid("record", text);
    }
  }

  private TimestampData timestamp(String text, LogicalType t, String zone) {
    String unit = options.get("timestamp-unit");
    LocalDateTime time = unit != null && NUMBER.matcher(text).matches() ? Times.pg_epoch(text, UNIT_DIGITS.get(unit)) : Times.pg_parse_timestamp(text, zone);
    return TimestampData.fromLocalDateTime(Times.pg_precision(time, LogicalTypeChecks.getPrecision(t)));
  }

  /** Also takes 12.0 and 1.2e1, but not 1.000, which may be a thousand. */
  private static long integer(String text, String type) {
    try {
      return Numbers.pg_range(Long.parseLong(text), type);
    } catch (NumberFormatException e) {
      if (!text.matches("-?\\d+(\\.\\d+)?([eE][+-]?\\d+)?") || text.matches("-?\\d{1,3}\\.000")) return Numbers.pg_parse(text, type);
      return Numbers.pg_parse(Numbers.decimal(text).stripTrailingZeros().toPlainString(), type);
    }
  }

  /** Returns the text of a field that is not NULL. */
  String text(RowData row, int i, LogicalType t) {
    Object value = RowData.createFieldGetter(t, i).getFieldOrNull(row);
    switch (t.getTypeRoot()) {
      case FLOAT: return Floats.pg_float_text((Float) value, "real");
      case DOUBLE: return Floats.pg_float_text((Double) value, "double precision");
      case DECIMAL: return ((DecimalData) value).toBigDecimal().toPlainString();
      case DATE: return LocalDate.ofEpochDay((Integer) value).toString();
      case TIMESTAMP_WITHOUT_TIME_ZONE: return text((TimestampData) value);
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE: return text((TimestampData) value) + "Z";
      default: return value.toString();
    }
  }

  private String text(TimestampData t) {
    String text = Times.pg_timestamp_text(t.toLocalDateTime());
    return "ISO-8601".equals(options.get("timestamp-format.standard")) ? text.replace(' ', 'T') : text;
  }
}
