import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.Consumer;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonParser;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonToken;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.io.JsonStringEncoder;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/** JSON, whose keys may be in any case, and the changes of Debezium, Canal and Maxwell. */
class Json extends Format {
  private static final JsonFactory PARSERS = new JsonFactory();
  /** The value of a column that an object has no key for. */
  private static final Object ABSENT = new Object();

  Json(RowType type, Map<String, String> options) {
    super(type, options);
  }

  /** The parts of a change. Old rows are Debezium's whole ones, or the others' changed columns. */
  private static class Change {
    String operation = "";
    List<Object[]> rows = List.of(), old = List.of();
  }

  @Override
  boolean read(String record, Place place, Consumer<GenericRowData> out) {
    List<GenericRowData> rows = new ArrayList<>();
    try (JsonParser in = PARSERS.createParser(record)) {
      if (in.nextToken() == null) return true;
      if (syntax.equals("json")) {
        for (Object[] values : objects(in, record)) rows.add(row(RowKind.INSERT, filled(values, null)));
      } else if (in.currentToken() != JsonToken.VALUE_NULL) {
        apply(change(in, record), rows);
      }
      if (in.nextToken() != null) throw new Runner.Fault("text follows the record");
    } catch (IOException e) {
      throw new Runner.Fault("malformed JSON: " + e.getMessage());
    }
    rows.forEach(out);
    return true;
  }

  private List<Object[]> objects(JsonParser in, String record) throws IOException {
    List<Object[]> objects = new ArrayList<>();
    if (in.currentToken() == JsonToken.START_ARRAY) {
      while (in.nextToken() != JsonToken.END_ARRAY) objects.add(object(in, record, type));
    } else if (in.currentToken() != JsonToken.VALUE_NULL) {
      objects.add(object(in, record, type));
    }
    return objects;
  }

  private Object[] object(JsonParser in, String record, RowType shape) throws IOException {
    if (in.currentToken() != JsonToken.START_OBJECT) throw new Runner.Fault("expected a JSON object");
    List<RowType.RowField> columns = shape.getFields();
    Object[] values = new Object[columns.size()];
    boolean[] inDeclaredCase = new boolean[values.length];
    Arrays.fill(values, ABSENT);
    for (String name; (name = in.nextFieldName()) != null; in.skipChildren()) {
      in.nextToken();
      int at = shape.getFieldIndex(name);
      if (at >= 0) inDeclaredCase[at] = true;
      for (int i = 0; at < 0 && i < values.length; i++) {
        if (!inDeclaredCase[i] && columns.get(i).getName().equalsIgnoreCase(name)) at = i;
      }
      if (at >= 0) values[at] = value(in, record, columns.get(at));
    }
    return values;
  }

  private Object value(JsonParser in, String record, RowType.RowField column) throws IOException {
    if (in.currentToken() == JsonToken.VALUE_NULL) return null;
    if (column.getType() instanceof RowType) return GenericRowData.of(filled(object(in, record, (RowType) column.getType()), null));
    if (in.currentToken().isScalarValue()) return parse(in.getText(), column);
    int start = (int) in.currentTokenLocation().getCharOffset();
    return parse(record.substring(start, (int) in.skipChildren().currentTokenLocation().getCharOffset() + 1), column);
  }

  /** Gives the absent columns the values of another row, or NULL. */
  private Object[] filled(Object[] values, Object[] from) {
    for (int i = 0; i < values.length; i++) {
      if (values[i] != ABSENT) continue;
      if (isSet("fail-on-missing-field")) throw new Runner.Fault("a column has no key");
      values[i] = from == null ? null : from[i];
    }
    return values;
  }

  private Change change(JsonParser in, String record) throws IOException {
    if (in.currentToken() != JsonToken.START_OBJECT) throw new Runner.Fault("expected a JSON object");
    boolean debezium = syntax.equals("debezium-json");
    Change change = new Change();
    for (String name; (name = in.nextFieldName()) != null; in.skipChildren()) {
      if (in.nextToken() == JsonToken.VALUE_NULL) {
        if (debezium && name.equals("payload")) change.operation = "tombstone";
      } else if (debezium && name.equals("payload")) {
        change = change(in, record);
      } else if (name.equals(debezium ? "op" : "type")) {
        change.operation = in.getText().toLowerCase(Locale.ROOT);
      } else if (name.equals(debezium ? "after" : "data")) {
        change.rows = objects(in, record);
      } else if (name.equals(debezium ? "before" : "old")) {
        change.old = objects(in, record);
      } else if (debezium && name.equals("ddl")) {
        change.operation = "ddl";
      }
    }
    return change;
  }

  private void apply(Change change, List<GenericRowData> out) {
    boolean debezium = syntax.equals("debezium-json");
    List<Object[]> rows = change.operation.equals("d") ? change.old : change.rows;
    switch (change.operation) {
      case "c": case "r": case "insert": case "bootstrap-insert":
        for (Object[] values : rows) out.add(row(RowKind.INSERT, filled(values, null)));
        break;
      case "d": case "delete":
        for (Object[] values : rows) out.add(row(RowKind.DELETE, filled(values, null)));
        break;
      case "u": case "update":
        for (int i = 0; i < rows.size(); i++) {
          Object[] after = filled(rows.get(i), null), before = i < change.old.size() ? filled(change.old.get(i), debezium ? null : after) : null;
          if (key == null && before == null) throw new Runner.Fault("an update has no old row, and the table no primary key");
          if (key == null) {
            out.add(row(RowKind.UPDATE_BEFORE, before));
          } else if (before != null && Arrays.stream(key).anyMatch(k -> !Objects.equals(before[k], after[k]))) {
            out.add(row(RowKind.DELETE, before));
          }
          out.add(row(RowKind.UPDATE_AFTER, after));
        }
        break;
      case "": case "t": case "truncate":
        throw new Runner.Fault("the change has no operation, or is a truncate");
      default:
        return; // It changes a schema, or nothing.
    }
    if (rows.isEmpty()) throw new Runner.Fault("the change has no row");
  }

  /** An update is written as a delete and an insert. */
  @Override
  String write(RowData row) {
    String object = write(row, type);
    boolean adds = row.getRowKind() == RowKind.INSERT || row.getRowKind() == RowKind.UPDATE_AFTER;
    switch (syntax) {
      case "debezium-json": return adds ? "{\"before\":null,\"after\":" + object + ",\"op\":\"c\"}" : "{\"before\":" + object + ",\"after\":null,\"op\":\"d\"}";
      case "canal-json": return "{\"data\":[" + object + "],\"type\":\"" + (adds ? "INSERT" : "DELETE") + "\"}";
      case "maxwell-json": return "{\"data\":" + object + ",\"type\":\"" + (adds ? "insert" : "delete") + "\"}";
      default: return object;
    }
  }

  private String write(RowData row, RowType shape) {
    StringJoiner object = new StringJoiner(",", "{", "}");
    for (int i = 0; i < shape.getFieldCount(); i++) {
      if (row.isNullAt(i) && isSet("encode.ignore-null-fields")) continue;
      object.add(quoted(shape.getFields().get(i).getName()) + ":" + (row.isNullAt(i) ? "null" : write(row, i, shape.getTypeAt(i))));
    }
    return object.toString();
  }

  private String write(RowData row, int i, LogicalType t) {
    if (t instanceof RowType) return write(row.getRow(i, ((RowType) t).getFieldCount()), (RowType) t);
    String text = text(row, i, t);
    boolean number = (t.is(LogicalTypeFamily.NUMERIC) || isNumeric(t)) && Character.isDigit(text.charAt(text.length() - 1));
    return number || t.is(LogicalTypeRoot.BOOLEAN) ? text : quoted(text);
  }

  private static String quoted(String text) {
    return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
  }
}
