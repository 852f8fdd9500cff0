import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Functions of integers, and of numerics, which are passed as their text. */
public class Numbers {
  private static final Pattern INTEGER = Pattern.compile(
      "(?i)\\s*([+-]?)(?:([0-9](?:_?[0-9])*+)|0x((?:_?[0-9a-f])++)|0o((?:_?[0-7])++)|0b((?:_?[01])++))\\s*");
  private static final int[] RADIX = {0, 0, 10, 16, 8, 2};
  private static final int MAX_WHOLE = 131072, MAX_SCALE = 16383;

  static RuntimeException invalid(String type, String text) {
    return new Runner.Fault("invalid input syntax for type " + type + ": \"" + text + "\"");
  }

  static void checkDivisor(boolean zero) {
    if (zero) throw new Runner.Fault("division by zero");
  }

  private static long narrowed(long value, String type) {
    return type.equals("integer") ? (int) value : type.equals("smallint") ? (short) value : value;
  }

  public static long pg_range(long value, String type) {
    if (value != narrowed(value, type)) throw new Runner.Fault(type + " out of range");
    return value;
  }

  public static long pg_integer(String operator, long a, long b, String type) {
    try {
      switch (operator) {
        case "+": return pg_range(Math.addExact(a, b), type);
        case "-": return pg_range(Math.subtractExact(a, b), type);
        case "*": return pg_range(Math.multiplyExact(a, b), type);
        case "abs": return pg_range(a < 0 ? Math.negateExact(a) : a, type);
        case "&": return a & b;
        case "|": return a | b;
        case "#": return a ^ b;
        case "<<": return narrowed(type.equals("bigint") ? a << b : (int) a << b, type);
        case ">>": return type.equals("bigint") ? a >> b : (int) a >> b;
        default:
          checkDivisor(b == 0);
          return operator.equals("%") ? a % b : pg_range(b == -1 ? Math.negateExact(a) : a / b, type);
      }
    } catch (ArithmeticException overflow) {
      throw new Runner.Fault(type + " out of range");
    }
  }

  public static long pg_parse(String text, String type) {
    Matcher parts = INTEGER.matcher(text);
    if (!parts.matches()) throw invalid(type, text);
    int group = 2;
    while (parts.group(group) == null) group++;
    BigInteger value = new BigInteger(parts.group(1) + parts.group(group).replace("_", ""), RADIX[group]);
    if (value.bitLength() > 63) throw new Runner.Fault(type + " out of range");
    return pg_range(value.longValue(), type);
  }

  public static String pg_radix(long value, long radix, String type) {
    return Long.toUnsignedString(type.equals("bigint") ? value : value & 0xffffffffL, (int) radix);
  }

  /** Reads a numeric. No NaN or infinity can be held. */
  static BigDecimal decimal(String text) {
    BigDecimal x;
    try {
      x = new BigDecimal(text.trim());
    } catch (NumberFormatException e) {
      throw invalid("numeric", text);
    }
    if (x.scale() > MAX_SCALE || (long) x.precision() - x.scale() > MAX_WHOLE) throw new Runner.Fault("value overflows numeric format");
    return x.scale() < 0 ? x.setScale(0) : x;
  }

  public static String pg_parse_numeric(String text) {
    return decimal(text).toPlainString();
  }

  public static String pg_numeric(String operator, String left, String right) {
    BigDecimal a = new BigDecimal(left), b = new BigDecimal(right);
    switch (operator) {
      case "+": return a.add(b).toPlainString();
      case "-": return a.subtract(b).toPlainString();
      case "*": return a.multiply(b).toPlainString();
      case "abs": return a.abs().toPlainString();
      case "/": return divide(a, b).toPlainString();
      default:
        checkDivisor(b.signum() == 0);
        if (operator.equals("div")) return a.divide(b, 0, RoundingMode.DOWN).toPlainString();
        return a.remainder(b).setScale(Math.max(a.scale(), b.scale())).toPlainString();
    }
  }

  /** PostgreSQL keeps 16 digits of a quotient, whose size it estimates in base 10000. */
  private static BigDecimal divide(BigDecimal a, BigDecimal b) {
    checkDivisor(b.signum() == 0);
    int weight = weight(a) - weight(b) - (firstDigit(a) <= firstDigit(b) ? 1 : 0);
    return a.divide(b, Math.min(Math.max(16 - 4 * weight, Math.max(a.scale(), b.scale())), 1000), RoundingMode.HALF_UP);
  }

  private static int weight(BigDecimal x) {
    return x.signum() == 0 ? 0 : Math.floorDiv(x.precision() - x.scale() - 1, 4);
  }

  private static int firstDigit(BigDecimal x) {
    return x.abs().movePointLeft(4 * weight(x)).intValue();
  }

  public static long pg_sign(String x) {
    return new BigDecimal(x).signum();
  }

  public static String pg_trim_scale(String x) {
    return new BigDecimal(x).stripTrailingZeros().toPlainString();
  }

  public static String pg_round(String function, String x, long places) {
    RoundingMode mode = function.equals("round") ? RoundingMode.HALF_UP : function.equals("trunc") ? RoundingMode.DOWN
        : function.equals("floor") ? RoundingMode.FLOOR : RoundingMode.CEILING;
    return new BigDecimal(x).setScale((int) Math.max(-MAX_WHOLE, Math.min(places, MAX_SCALE)), mode).toPlainString();
  }

  static BigDecimal fit(BigDecimal x, long precision, long scale) {
    BigDecimal rounded = x.setScale((int) scale, RoundingMode.HALF_UP);
    if (rounded.signum() != 0 && rounded.precision() > precision) throw new Runner.Fault("numeric field overflow");
    return rounded;
  }

  public static String pg_fit(String x, long precision, long scale) {
    return fit(decimal(x), precision, scale).toPlainString();
  }

  /** Returns text that sorts as the numeric does, is the same for equal ones, and has no space. */
  public static String pg_numeric_key(String text) {
    BigDecimal x = new BigDecimal(text).stripTrailingZeros();
    if (x.signum() == 0) return "b";
    String digits = (500000 + x.precision() - x.scale()) + x.unscaledValue().abs().toString();
    if (x.signum() > 0) return "c" + digits;
    StringBuilder key = new StringBuilder("a");
    digits.chars().forEach(digit -> key.append('9' - digit));
    return key + "z";
  }

  /** Returns the variance of n values or its root, from their sum and that of their squares. */
  public static String pg_spread(String sum, String squares, long n, boolean sample, boolean root) {
    BigDecimal count = BigDecimal.valueOf(n), divisor = BigDecimal.valueOf(sample ? n - 1 : n);
    if (divisor.signum() <= 0) return null;
    BigDecimal numerator = new BigDecimal(squares).multiply(count).subtract(new BigDecimal(sum).pow(2));
    if (numerator.signum() <= 0) return "0";
    BigDecimal x = divide(numerator, count.multiply(divisor));
    if (root) x = x.sqrt(new MathContext(x.precision() + x.scale() + 2, RoundingMode.DOWN)).setScale(x.scale(), RoundingMode.HALF_UP);
    return x.toPlainString();
  }
}
