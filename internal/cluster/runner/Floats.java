import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.regex.Pattern;

/** Functions of floats. A real is passed as a double, and its type by name. */
public class Floats {
  private static final Pattern NUMBER = Pattern.compile("[+-]?(?:\\d++\\.?+\\d*+|\\.\\d++)(?:[eE][+-]?\\d++)?");
  private static final Pattern SPECIAL = Pattern.compile("(?i)[+-]?(?:inf|infinity|nan)");
  private static final Pattern NOT_ZERO = Pattern.compile("^[+\\-0.]*+[1-9]");

  private static boolean single(String type) {
    return type.equals("real");
  }

  private static double checked(double x, String type, boolean mayBeInfinite, boolean mayBeZero) {
    if (single(type)) x = (float) x;
    if (Double.isInfinite(x) && !mayBeInfinite) throw new Runner.Fault("value out of range: overflow");
    if (x == 0 && !mayBeZero) throw new Runner.Fault("value out of range: underflow");
    return x;
  }

  public static double pg_float(String operator, double a, double b, String type) {
    boolean infinite = Double.isInfinite(a) || Double.isInfinite(b);
    switch (operator) {
      case "+": return checked(a + b, type, infinite, true);
      case "-": return checked(a - b, type, infinite, true);
      case "*": return checked(a * b, type, infinite, a == 0 || b == 0);
      default:
        Numbers.checkDivisor(b == 0 && !Double.isNaN(a));
        return checked(a / b, type, infinite, a == 0 || infinite);
    }
  }

  public static double pg_math(String function, double x) {
    switch (function) {
      case "-": return -x;
      case "abs": return Math.abs(x);
      case "round": return Math.rint(x);
      case "floor": return Math.floor(x);
      case "ceil": return Math.ceil(x);
      case "trunc": return x < 0 ? Math.ceil(x) : Math.floor(x);
      case "sign": return x > 0 ? 1 : x < 0 ? -1 : 0;
      default:
        if (x < 0) throw new Runner.Fault("cannot take square root of a negative number");
        return Math.sqrt(x);
    }
  }

  /** Returns an integer that sorts as the float does: NaN is the greatest, and -0 is 0. */
  public static long pg_float_key(double x) {
    long bits = Double.doubleToLongBits(x + 0.0);
    return bits < 0 ? bits ^ Long.MAX_VALUE : bits;
  }

  public static double pg_key_float(long key) {
    return Double.longBitsToDouble(key < 0 ? key ^ Long.MAX_VALUE : key);
  }

  public static double pg_parse_float(String text, String type) {
    String s = text.trim();
    if (NUMBER.matcher(s).matches()) {
      return checked(single(type) ? Float.parseFloat(s) : Double.parseDouble(s), type, false, !NOT_ZERO.matcher(s).find());
    }
    if (!SPECIAL.matcher(s).matches()) throw Numbers.invalid(type, text);
    return s.toLowerCase().endsWith("nan") ? Double.NaN : s.startsWith("-") ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
  }

  private static BigDecimal exact(double x) {
    if (!Double.isFinite(x)) throw new Runner.Fault(x + " cannot be summed or converted on the cluster");
    return new BigDecimal(x);
  }

  public static String pg_exact(double x) {
    return exact(x).toPlainString();
  }

  public static String pg_float_numeric(double x, String type) {
    return exact(x).round(new MathContext(single(type) ? 6 : 15, RoundingMode.HALF_EVEN)).stripTrailingZeros().toPlainString();
  }

  /** Returns the fewest digits that read back as the float, which Java before 19 does not. */
  public static String pg_float_text(double x, String type) {
    if (!Double.isFinite(x)) return Double.toString(x);
    if (x == 0) return 1 / x < 0 ? "-0" : "0";
    int safe = single(type) ? 6 : 15;
    BigDecimal exact = exact(Math.abs(x)), shown;
    int digits = Math.abs(x) < (single(type) ? Float.MIN_NORMAL : Double.MIN_NORMAL) ? 1 : safe;
    do {
      shown = exact.round(new MathContext(digits++, RoundingMode.HALF_EVEN)).stripTrailingZeros();
    } while ((single(type) ? Float.parseFloat(shown.toString()) : Double.parseDouble(shown.toString())) != Math.abs(x));
    int exponent = shown.precision() - shown.scale() - 1;
    String sign = x < 0 ? "-" : "";
    if (exponent >= -4 && exponent < safe) return sign + shown.toPlainString();
    return sign + shown.movePointLeft(exponent).stripTrailingZeros().toPlainString()
        + (exponent < 0 ? "e-" : "e+") + (Math.abs(exponent) < 10 ? "0" : "") + Math.abs(exponent);
  }
}
