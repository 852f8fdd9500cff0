import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;

/** Cuts a stream into lines. */
class Lines {
  private static final int MAX_LINE = 64 << 20;

  private final InputStream in;
  private final byte[] buffer = new byte[1 << 16];
  private int from, to;

  Lines(InputStream in) {
    this.in = in;
  }

  private boolean fill() throws IOException {
    if (from == to) {
      from = 0;
      to = Math.max(in.read(buffer), 0);
    }
    return from < to;
  }

  void skip(long bytes) throws IOException {
    while (bytes > 0) {
      if (!fill()) throw new EOFException("the file is cut short");
      int n = (int) Math.min(bytes, to - from);
      from += n;
      bytes -= n;
    }
  }

  /** Appends the next line with its newline, and reports whether it has one. */
  boolean appendTo(ByteArrayOutputStream record) throws IOException {
    while (fill()) {
      int end = from;
      while (end < to && buffer[end++] != '\n') {}
      record.write(buffer, from, end - from);
      from = end;
      if (record.size() > MAX_LINE) throw new Runner.Fault("the record has more than 64 MB");
      if (buffer[end - 1] == '\n') return true;
    }
    return false;
  }
}
