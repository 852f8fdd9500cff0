import java.math.BigDecimal;
import org.apache.flink.table.functions.AggregateFunction;

/** The exact sum of numerics of any size, which come and go as text. */
public class Sum extends AggregateFunction<String, Sum.State> {
  public static class State {
    public String total = "0";
    public long count;
  }

  @Override
  public State createAccumulator() {
    return new State();
  }

  private static void add(State state, BigDecimal x, long count) {
    state.total = new BigDecimal(state.total).add(x).toPlainString();
    state.count += count;
  }

  public void accumulate(State state, String x) {
    if (x != null) add(state, new BigDecimal(x), 1);
  }

  public void retract(State state, String x) {
    if (x != null) add(state, new BigDecimal(x).negate(), -1);
  }

  public void merge(State state, Iterable<State> others) {
    for (State other : others) add(state, new BigDecimal(other.total), other.count);
  }

  @Override
  public String getValue(State state) {
    return state.count == 0 ? null : state.total;
  }
}
