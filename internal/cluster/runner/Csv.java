import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/** CSV, in which only an unquoted cell can be NULL, and the first row of a file may be a header. */
class Csv extends Format {
  private static final int[] IN_ORDER = {};

  private final char delimiter, quote;
  private final String nothing, header;
  private final boolean trims;

  Csv(RowType type, Map<String, String> options) {
    super(type, options);
    delimiter = options.getOrDefault("field-delimiter", ",").replace("\\t", "\t").charAt(0);
    quote = options.getOrDefault("quote-character", "\"").charAt(0);
    nothing = options.getOrDefault("null-literal", "");
    header = options.getOrDefault("header", "auto");
    trims = Boolean.parseBoolean(options.getOrDefault("trim-spaces", "true"));
  }

  private int skipSpaces(String record, int at) {
    while (trims && at < record.length() && record.charAt(at) != delimiter && " \t".indexOf(record.charAt(at)) >= 0) at++;
    return at;
  }

  /** Returns null if a quote is still open at the end. */
  private List<String> cells(String record) {
    List<String> cells = new ArrayList<>();
    for (int at = 0; at <= record.length(); at++) {
      at = skipSpaces(record, at);
      if (at == record.length() || record.charAt(at) != quote) {
        int end = record.indexOf(delimiter, at);
        String cell = Texts.pg_trim(record.substring(at, at = end < 0 ? record.length() : end), " \t", false, trims);
        cells.add(cell.equals(nothing) ? null : cell);
        continue;
      }
      StringBuilder cell = new StringBuilder();
      do {
        int end = record.indexOf(quote, at + 1);
        if (end < 0) return null;
        cell.append(record, at + 1, at = end + 1);
      } while (at < record.length() && record.charAt(at) == quote);
      cells.add(cell.substring(0, cell.length() - 1));
      at = skipSpaces(record, at);
      if (at < record.length() && record.charAt(at) != delimiter) throw new Runner.Fault("text follows a closing quote");
    }
    return cells;
  }

  private static String plain(String name) {
    return name == null ? "" : name.toLowerCase(Locale.ROOT).replaceAll("[ _-]", "");
  }

  /** Returns the cell of each column if a file's first row is a header, and else IN_ORDER. */
  private int[] layout(List<String> first) {
    List<String> names = first.stream().map(Csv::plain).collect(Collectors.toList());
    int[] cells = type.getFieldNames().stream().mapToInt(name -> names.indexOf(plain(name))).toArray();
    long named = Arrays.stream(cells).filter(cell -> cell >= 0).count();
    if (header.equals("false") || header.equals("auto") && 2 * named <= cells.length) return IN_ORDER;
    if (named < cells.length) throw new Runner.Fault("the header does not name every column");
    return cells;
  }

  @Override
  boolean read(String record, Place place, Consumer<GenericRowData> out) {
    if (isSet("allow-comments") && record.startsWith("#")) return true;
    List<String> cells = cells(record);
    if (cells == null) return false;
    boolean rowOfNulls = cells.size() > 1 && "".equals(options.get("null-literal"));
    if (!rowOfNulls && record.chars().allMatch(c -> c == delimiter || c == ' ' || c == '\t')) return true;
    if (place != null && place.cells == null && (place.cells = layout(cells)).length > 0) return true;
    if (nothing.isEmpty() && record.equals("\\N" + String.valueOf(delimiter).repeat(cells.size() - 1))) cells.set(0, null);
    int[] layout = place == null ? IN_ORDER : place.cells;
    Object[] values = new Object[type.getFieldCount()];
    if (layout.length == 0 && cells.stream().skip(values.length).anyMatch(cell -> cell != null && !cell.isEmpty())) {
      throw new Runner.Fault("the row has too many cells");
    }
    for (int i = 0; i < values.length; i++) {
      int at = layout.length == 0 ? i : layout[i];
      if (at >= cells.size()) throw new Runner.Fault("the row has too few cells");
      String cell = cells.get(at);
      LogicalType t = type.getTypeAt(i);
      if (cell != null && (!cell.isEmpty() || t.is(LogicalTypeRoot.VARCHAR) && !isNumeric(t))) values[i] = parse(cell, type.getFields().get(i));
    }
    out.accept(row(RowKind.INSERT, values));
    return true;
  }

  @Override
  String write(RowData row) {
    List<String> cells = new ArrayList<>();
    for (int i = 0; i < type.getFieldCount(); i++) cells.add(row.isNullAt(i) ? nothing : cell(text(row, i, type.getTypeAt(i))));
    if (cells.stream().allMatch(String::isEmpty)) cells.set(0, "\\N");
    return String.join(String.valueOf(delimiter), cells);
  }

  private String cell(String text) {
    boolean special = text.isEmpty() || text.equals(nothing) || text.equals("\\N") || text.startsWith("#") || !text.equals(text.trim())
        || text.chars().anyMatch(c -> c == delimiter || c == quote || c == '\n' || c == '\r');
    return special ? quote + text.replace("" + quote, "" + quote + quote) + quote : text;
  }
}
