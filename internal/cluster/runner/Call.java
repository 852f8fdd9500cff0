import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.Map;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.inference.TypeInference;
import org.apache.flink.table.types.inference.TypeStrategies;

/** Makes a SQL function of a static method. A NULL argument gives NULL, and an exception fails the job. */
public class Call extends ScalarFunction {
  private static final Map<Class<?>, DataType> TYPES = Map.of(
      String.class, DataTypes.STRING(), long.class, DataTypes.BIGINT(), double.class, DataTypes.DOUBLE(),
      boolean.class, DataTypes.BOOLEAN(), LocalDate.class, DataTypes.DATE(),
      LocalDateTime.class, DataTypes.TIMESTAMP(6), Instant.class, DataTypes.TIMESTAMP_LTZ(6));

  private final Class<?> family;
  private final String name;
  private final Class<?>[] parameters;
  private transient Method method;

  Call(Method method) {
    family = method.getDeclaringClass();
    name = method.getName();
    parameters = method.getParameterTypes();
  }

  private Method method() {
    try {
      return method != null ? method : (method = family.getMethod(name, parameters));
    } catch (NoSuchMethodException e) {
      throw new IllegalStateException(e);
    }
  }

  public Object eval(Object... arguments) {
    for (Object argument : arguments) {
      if (argument == null) return null;
    }
    try {
      return method().invoke(null, arguments);
    } catch (InvocationTargetException e) {
      throw Runner.failure(e.getCause(), "");
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public TypeInference getTypeInference(DataTypeFactory factory) {
    return TypeInference.newBuilder()
        .typedArguments(Arrays.stream(parameters).map(TYPES::get).toArray(DataType[]::new))
        .outputTypeStrategy(TypeStrategies.explicit(TYPES.get(method().getReturnType())))
        .build();
  }
}
