import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** Reads lines of an expression and a text, both in hexadecimal, and prints where the first match and its groups start and end. */
public class Matches {
    public static void main(String[] args) {
        new BufferedReader(new InputStreamReader(System.in)).lines().forEach(line -> {
            String[] parts = line.split(" ", -1);
            System.out.println(describe(decode(parts[0]), decode(parts[1])));
        });
    }

    static String decode(String hex) {
        return new String(HexFormat.of().parseHex(hex), StandardCharsets.UTF_8);
    }

    static String describe(String source, String text) {
        Matcher m;
        try {
            m = Pattern.compile(source).matcher(text);
        } catch (PatternSyntaxException e) {
            return "error";
        }
        StringJoiner places = new StringJoiner(" ");
        int groups = m.find() ? m.groupCount() : -1;
        for (int group = 0; group <= groups; group++) {
            for (int at : new int[] {m.start(group), m.end(group)}) {
                places.add(String.valueOf(at < 0 ? at : text.codePointCount(0, at)));
            }
        }
        return places.toString();
    }
}
