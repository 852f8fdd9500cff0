import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.functions.ScalarFunction;

/** Runs the statements that are its arguments, in Base64, with functions that compute as PostgreSQL does. */
public class Runner {
  public static void main(String[] statements) {
    TableEnvironment env = TableEnvironment.create(EnvironmentSettings.inStreamingMode());
    env.createTemporarySystemFunction("pg_integer", new IntegerOperator());
    env.createTemporarySystemFunction("pg_numeric", new NumericOperator());
    env.createTemporarySystemFunction("pg_compare", new Compare());
    env.createTemporarySystemFunction("pg_round", new Round());
    env.createTemporarySystemFunction("pg_fit", new Fit());
    env.createTemporarySystemFunction("pg_parse", new Parse());
    env.createTemporarySystemFunction("pg_case", new Case());
    for (String statement : statements) {
      env.executeSql(new String(Base64.getDecoder().decode(statement), StandardCharsets.UTF_8));
    }
  }

  /** Stops the job for good: a restart would meet the same row again. */
  static RuntimeException failure(String message) {
    return new SuppressRestartsException(new ArithmeticException(message));
  }

  static long inRange(long value, String type) {
    if (type.equals("integer") && value != (int) value || type.equals("smallint") && value != (short) value) {
      throw failure(type + " out of range");
    }
    return value;
  }

  public static class IntegerOperator extends ScalarFunction {
    public Long eval(String operator, Long a, Long b, String type) {
      if (a == null || b == null) return null;
      try {
        switch (operator) {
          case "+": return inRange(Math.addExact(a, b), type);
          case "-": return inRange(Math.subtractExact(a, b), type);
          case "*": return inRange(Math.multiplyExact(a, b), type);
          default:
            if (b == 0) throw failure("division by zero");
            return operator.equals("%") ? a % b : inRange(b == -1 ? Math.negateExact(a) : a / b, type);
        }
      } catch (ArithmeticException overflow) {
        throw failure(type + " out of range");
      }
    }
  }

  public static class NumericOperator extends ScalarFunction {
    public String eval(String operator, String left, String right) {
      if (left == null || right == null) return null;
      BigDecimal a = new BigDecimal(left), b = new BigDecimal(right);
      switch (operator) {
        case "+": return a.add(b).toPlainString();
        case "-": return a.subtract(b).toPlainString();
        case "*": return a.multiply(b).toPlainString();
        default:
          if (b.signum() == 0) throw failure("division by zero");
          int scale = Math.max(a.scale(), b.scale());
          if (operator.equals("%")) return a.remainder(b).setScale(scale).toPlainString();
          // PostgreSQL keeps 16 digits of a quotient, whose size it estimates in base 10000.
          int weight = weight(a) - weight(b) - (firstDigit(a) <= firstDigit(b) ? 1 : 0);
          return a.divide(b, Math.min(Math.max(16 - 4 * weight, scale), 1000), RoundingMode.HALF_UP).toPlainString();
      }
    }

    static int weight(BigDecimal x) {
      return x.signum() == 0 ? 0 : Math.floorDiv(x.precision() - x.scale() - 1, 4);
    }

    static int firstDigit(BigDecimal x) {
      return x.abs().movePointLeft(4 * weight(x)).intValue();
    }
  }

  public static class Compare extends ScalarFunction {
    public Integer eval(String a, String b) {
      return a == null || b == null ? null : new BigDecimal(a).compareTo(new BigDecimal(b));
    }
  }

  public static class Round extends ScalarFunction {
    public String eval(String function, String x, Integer places) {
      if (x == null || places == null) return null;
      RoundingMode mode = function.equals("round") ? RoundingMode.HALF_UP : function.equals("trunc") ? RoundingMode.DOWN
          : function.equals("floor") ? RoundingMode.FLOOR : RoundingMode.CEILING;
      return new BigDecimal(x).setScale(Math.max(-131072, Math.min(places, 16383)), mode).toPlainString();
    }
  }

  public static class Fit extends ScalarFunction {
    public String eval(String x, Integer precision, Integer scale) {
      if (x == null) return null;
      BigDecimal rounded = new BigDecimal(x).setScale(scale, RoundingMode.HALF_UP);
      if (rounded.precision() > precision) throw failure("numeric field overflow");
      return rounded.toPlainString();
    }
  }

  public static class Parse extends ScalarFunction {
    static final Pattern INTEGER = Pattern.compile(
        "(?i)\\s*([+-]?)(?:([0-9](?:_?[0-9])*+)|0x((?:_?[0-9a-f])++)|0o((?:_?[0-7])++)|0b((?:_?[01])++))\\s*");
    static final int[] RADIX = {0, 0, 10, 16, 8, 2};

    public Long eval(String text, String type) {
      if (text == null) return null;
      Matcher parts = INTEGER.matcher(text);
      if (!parts.matches()) throw failure("invalid input syntax for type " + type + ": \"" + text + "\"");
      int group = 2;
      while (parts.group(group) == null) group++;
      BigInteger value = new BigInteger(parts.group(1) + parts.group(group).replace("_", ""), RADIX[group]);
      if (value.bitLength() > 63) throw failure(type + " out of range");
      return inRange(value.longValue(), type);
    }
  }

  public static class Case extends ScalarFunction {
    public String eval(String text, Boolean upper) {
      if (text == null) return null;
      StringBuilder changed = new StringBuilder(text.length());
      text.codePoints().forEach(c -> changed.appendCodePoint(upper ? Character.toUpperCase(c) : Character.toLowerCase(c)));
      return changed.toString();
    }
  }
}
