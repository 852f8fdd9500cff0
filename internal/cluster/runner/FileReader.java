import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.regex.Pattern;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkGeneratorSupplier;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.source.legacy.ParallelSourceFunction;
import org.apache.flink.streaming.api.functions.source.legacy.RichSourceFunction;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.TimeUtils;
import org.apache.flink.util.clock.RelativeClock;
import org.apache.flink.util.clock.SystemClock;

/**
 * Reads files as the server does: each with its own watermark, changes in the order of the names, and lines
 * that are added to a watched file. Flink's own source does none of these. A name's hash puts a file in one of
 * the groups, which are the units of state that Flink deals out to the tasks.
 */
class FileReader extends RichSourceFunction<RowData> implements CheckpointedFunction {
  private static final int GROUPS = 720;
  private static final Pattern DIGITS = Pattern.compile("[0-9]+");

  static class Parallel extends FileReader implements ParallelSourceFunction<RowData> {
    Parallel(Map<String, String> options, RowType type, Format format, WatermarkStrategy<RowData> watermarks) {
      super(options, type, format, watermarks, false);
    }
  }

  private static class Group implements Serializable {
    private static final long serialVersionUID = 1; // It is in savepoints, which another build of the runner must read.
    int number;
    /** The task's watermark at the checkpoint. */
    long watermark;
    final Map<String, InputFile> files = new HashMap<>();
  }

  private final Map<String, String> options;
  private final RowType type;
  private final Format format;
  private final WatermarkStrategy<RowData> watermarks;
  private final boolean ordered, watched;
  private volatile boolean cancelled;
  private transient ListState<byte[]> state;
  private transient Map<Integer, Group> groups;
  private transient long watermark;

  FileReader(Map<String, String> options, RowType type, Format format, WatermarkStrategy<RowData> watermarks, boolean ordered) {
    this.options = new HashMap<>(options);
    this.type = type;
    this.format = format;
    this.watermarks = watermarks;
    this.ordered = ordered;
    watched = options.containsKey("source.monitor-interval");
  }

  @Override
  public void initializeState(FunctionInitializationContext context) throws Exception {
    state = context.getOperatorStateStore().getListState(new ListStateDescriptor<>("groups", byte[].class));
    groups = new HashMap<>();
    for (byte[] stored : state.get()) {
      Group group = InstantiationUtil.deserializeObject(stored, getClass().getClassLoader());
      groups.put(group.number, group);
    }
    watermark = groups.values().stream().mapToLong(group -> group.watermark).min().orElse(Long.MIN_VALUE);
    TaskInfo task = getRuntimeContext().getTaskInfo();
    for (int n = task.getIndexOfThisSubtask(); !context.isRestored() && n < GROUPS; n += task.getNumberOfParallelSubtasks()) {
      groups.computeIfAbsent(n, number -> new Group()).number = n;
    }
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws Exception {
    state.clear();
    for (Group group : groups.values()) {
      group.watermark = watermark;
      state.add(InstantiationUtil.serializeObject(group));
    }
  }

  @Override
  public void cancel() {
    cancelled = true;
  }

  private long millis(String option) {
    return TimeUtils.parseDuration(options.getOrDefault(option, "0")).toMillis();
  }

  private void list(FileStatus status, List<FileStatus> found) throws IOException {
    if (!status.isDir()) {
      String pattern = options.get("source.path.regex-pattern");
      if (pattern == null || status.getPath().getPath().matches(pattern)) found.add(status);
      return;
    }
    FileStatus[] children = status.getPath().getFileSystem().listStatus(status.getPath());
    for (FileStatus child : children == null ? new FileStatus[0] : children) {
      if (!child.getPath().getName().matches("(?s)[._].*")) list(child, found);
    }
  }

  /** Returns the task's files that have something new, with the one that is to be read first at the head. */
  private PriorityQueue<InputFile> unread(Object lock) throws IOException {
    Path root = new Path(options.get("path"));
    List<FileStatus> found = new ArrayList<>();
    try {
      list(root.getFileSystem().getFileStatus(root), found);
    } catch (FileNotFoundException e) {
      if (watched) throw e; // Flink tries again.
      throw Runner.failure(e, "");
    }
    PriorityQueue<InputFile> unread = new PriorityQueue<>(
        Comparator.comparingLong((InputFile file) -> ordered ? 0 : file.watermark).thenComparing(file -> file.order));
    synchronized (lock) {
      for (FileStatus status : found) {
        String name = status.getPath().toString();
        Group group = groups.get(Math.floorMod(name.hashCode(), GROUPS));
        if (group == null) continue;
        // Numbers are padded, so that part-2 comes before part-10.
        InputFile file = group.files.computeIfAbsent(name,
            key -> new InputFile(key, DIGITS.matcher(key).replaceAll(digits -> Texts.pg_pad(digits.group(), 40, "0", true))));
        if (file.found(status.getLen())) unread.add(file);
      }
    }
    return unread;
  }

  /** Returns the least watermark of the files that have nothing to read, and are not idle. */
  private long heldAt(boolean othersMoved, long now) {
    long least = Long.MAX_VALUE, timeout = millis("scan.watermark.idle-timeout");
    for (Group group : groups.values()) {
      for (InputFile file : group.files.values()) {
        if (file.moved || file.pending) {
          file.waiting = 0;
        } else if (othersMoved && file.waiting == 0) {
          file.waiting = now;
        }
        file.moved = false;
        if (!file.pending && (file.waiting == 0 || timeout == 0 || now - file.waiting < timeout)) least = Math.min(least, file.watermark);
      }
    }
    return least;
  }

  @Override
  public void run(SourceContext<RowData> out) throws Exception {
    advance(out, watermark);
    boolean moved = false;
    do {
      PriorityQueue<InputFile> unread = unread(out.getCheckpointLock());
      long now = System.currentTimeMillis(), again = watched ? now + millis("source.monitor-interval") : Long.MAX_VALUE;
      long held = watched ? heldAt(moved, now) : Long.MAX_VALUE;
      if (unread.isEmpty()) advance(out, held);
      for (moved = false; !cancelled && !unread.isEmpty() && (!moved || System.currentTimeMillis() < again); moved = true) {
        InputFile file = unread.poll();
        read(file, out);
        if (file.pending) {
          unread.add(file);
        } else if (watched) {
          held = Math.min(held, file.watermark);
        }
        if (watermarks == null) continue;
        advance(out, Math.min(held, unread.stream().limit(ordered ? Long.MAX_VALUE : 1).mapToLong(f -> f.watermark).min().orElse(Long.MAX_VALUE)));
      }
      while (watched && !cancelled && unread.isEmpty() && System.currentTimeMillis() < again) Thread.sleep(20);
    } while (watched && !cancelled);
  }

  private void advance(SourceContext<RowData> out, long to) {
    if (watermarks == null || to == Long.MAX_VALUE) return;
    synchronized (out.getCheckpointLock()) {
      out.emitWatermark(new Watermark(watermark = Math.max(watermark, to)));
    }
  }

  private void read(InputFile file, SourceContext<RowData> out) throws IOException {
    WatermarkGenerator<RowData> generator = watermarks == null ? null : watermarks.createWatermarkGenerator(new WatermarkGeneratorSupplier.Context() {
      @Override
      public MetricGroup getMetricGroup() {
        return getRuntimeContext().getMetricGroup();
      }

      @Override
      public RelativeClock getInputActivityClock() {
        return SystemClock.getInstance();
      }
    });
    int recorded = format.type.getFieldCount();
    Object[] partition = file.partition(type.getFields().subList(recorded, type.getFieldCount()), format, options);
    file.read(format, watched, out.getCheckpointLock(), record -> {
      GenericRowData row = new GenericRowData(record.getRowKind(), type.getFieldCount());
      for (int i = 0; i < row.getArity(); i++) row.setField(i, i < recorded ? record.getField(i) : partition[i - recorded]);
      if (generator != null) {
        generator.onEvent(row, Long.MIN_VALUE, file);
        generator.onPeriodicEmit(file);
      }
      out.collect(row);
    });
  }
}
