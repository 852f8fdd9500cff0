import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;

/** Runs the statements that are its arguments, in Base64, with functions that compute as PostgreSQL does. */
public class Runner {
  public static void main(String[] statements) {
    TableEnvironment env = TableEnvironment.create(EnvironmentSettings.inStreamingMode());
    for (Class<?> family : List.of(Numbers.class, Floats.class, Texts.class, Times.class)) {
      for (Method method : family.getDeclaredMethods()) {
        if (Modifier.isPublic(method.getModifiers())) env.createTemporarySystemFunction(method.getName(), new Call(method));
      }
    }
    env.createTemporarySystemFunction("pg_sum", new Sum());
    for (String statement : statements) {
      env.executeSql(new String(Base64.getDecoder().decode(statement), StandardCharsets.UTF_8));
    }
  }

  /** Stops the job for good: a restart would meet the same row again. */
  static RuntimeException failure(Throwable cause, String place) {
    return new SuppressRestartsException(new Fault(place + cause.getMessage()));
  }

  /** A value or a record that is not valid. */
  static class Fault extends RuntimeException {
    Fault(String message) {
      super(message);
    }
  }
}
