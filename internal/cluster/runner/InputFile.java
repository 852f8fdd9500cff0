import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.Serializable;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.RowType;

/** A file of a {@link FileReader}, and how far it has been read. */
class InputFile implements Serializable, WatermarkOutput {
  private static final long serialVersionUID = 1; // It is in savepoints, which another build of the runner must read.
  private static final int TURN = 1 << 20;
  /** A record is parsed again for each of its lines, so they are bounded. */
  private static final int MAX_LINES = 10_000;

  private final String name;
  final String order;
  private final Format.Place place = new Format.Place();
  /** Offset counts unpacked bytes. Drained is the size that the file had when it was last read to its end. */
  private long offset, lines, drained;
  long watermark = Long.MIN_VALUE;

  private transient long size;
  transient boolean pending, moved;
  /** Since when other files have moved while this one had nothing, or 0. */
  transient long waiting;

  InputFile(String name, String order) {
    this.name = name;
    this.order = order;
  }

  @Override
  public void emitWatermark(Watermark mark) {
    watermark = Math.max(watermark, mark.getTimestamp());
  }

  @Override
  public void markIdle() {}

  @Override
  public void markActive() {}

  /** Notes the file's size, and reports whether it has something new. */
  boolean found(long size) {
    if (size < drained) throw Runner.failure(new Runner.Fault("it has shrunk"), "file \"" + name + "\": ");
    this.size = size;
    return pending = size > drained;
  }

  /** Returns the values of the folders that are named column=value. */
  Object[] partition(List<RowType.RowField> columns, Format format, Map<String, String> options) {
    Object[] values = new Object[columns.size()];
    try {
      for (int i = 0; i < values.length; i++) {
        String text = folder(columns.get(i).getName());
        if (!text.equals(options.getOrDefault("partition.default-name", "__DEFAULT_PARTITION__"))) values[i] = format.parse(text, columns.get(i));
      }
    } catch (Runner.Fault | IllegalArgumentException e) {
      throw Runner.failure(e, "file \"" + name + "\": ");
    }
    return values;
  }

  private String folder(String column) {
    for (Path folder = new Path(name).getParent(); folder != null; folder = folder.getParent()) {
      String[] parts = folder.getName().replace("+", "%2B").split("=", 2);
      if (parts.length == 2 && URLDecoder.decode(parts[0], StandardCharsets.UTF_8).equalsIgnoreCase(column)) {
        return URLDecoder.decode(parts[1], StandardCharsets.UTF_8);
      }
    }
    throw new Runner.Fault("it is not in a folder named " + column + "=...");
  }

  /** Reads for one turn, or to the end of a packed file. Out is called with the lock held, and the position moves with it. */
  void read(Format format, boolean watched, Object lock, Consumer<GenericRowData> out) throws IOException {
    Path path = new Path(name);
    boolean packed = name.endsWith(".gz") || name.endsWith(".gzip");
    try (FSDataInputStream file = path.getFileSystem().open(path)) {
      file.seek(packed ? 0 : offset);
      Lines in = new Lines(packed ? new GZIPInputStream(file, 1 << 16) : file);
      in.skip(packed ? offset : 0);
      for (long until = offset + TURN; packed || offset < until; ) {
        if (!readRecord(in, format, watched, lock, out)) {
          drain(lock);
          return;
        }
      }
    } catch (Runner.Fault | ZipException e) {
      throw Runner.failure(e, where());
    } catch (EOFException cutShort) {
      if (!watched) throw Runner.failure(cutShort, "file \"" + name + "\": ");
      drain(lock);
    }
  }

  private void drain(Object lock) {
    synchronized (lock) {
      drained = size;
      pending = false;
    }
  }

  /** Returns false if there is no whole record. In a watched file, a line counts once its newline is there. */
  private boolean readRecord(Lines in, Format format, boolean watched, Object lock, Consumer<GenericRowData> out) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(256);
    List<GenericRowData> rows = new ArrayList<>();
    long count = 0;
    for (boolean whole = false; !whole; count++) {
      boolean ended = in.appendTo(bytes);
      if (!ended && (watched || bytes.size() == 0)) return false;
      String record = Texts.pg_trim(bytes.toString(StandardCharsets.UTF_8), "\r\n", false, true);
      synchronized (lock) { // A header changes the place, which must go with the offset.
        try {
          whole = format.read(offset == 0 && record.startsWith("\ufeff") ? record.substring(1) : record, place, rows::add);
          if (!whole && (!ended || count == MAX_LINES)) throw new Runner.Fault("a quote is not closed");
        } catch (Runner.Fault e) {
          format.reject(e, where());
          whole = true;
        }
        if (!whole) continue;
        rows.forEach(out);
        offset += bytes.size();
        lines += count + 1;
        moved = true;
      }
    }
    return true;
  }

  private String where() {
    return "file \"" + name + "\", line " + (lines + 1) + ", ";
  }
}
