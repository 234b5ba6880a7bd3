package dev.lakebeam.sdk.internal.expr.function;

import static dev.lakebeam.sdk.internal.types.Primitive.BINARY;
import static dev.lakebeam.sdk.internal.types.Primitive.BOOLEAN;
import static dev.lakebeam.sdk.internal.types.Primitive.DATE;
import static dev.lakebeam.sdk.internal.types.Primitive.FLOAT;
import static dev.lakebeam.sdk.internal.types.Primitive.INT;
import static dev.lakebeam.sdk.internal.types.Primitive.STRING;
import static java.util.Objects.requireNonNull;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.definition.FunctionDefinition;
import dev.lakebeam.sdk.internal.expr.Call;
import dev.lakebeam.sdk.internal.expr.Casts;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Kernel;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.expr.ValueException;
import dev.lakebeam.sdk.internal.text.Numbers;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.beam.sdk.util.common.ReflectHelpers;
import org.jspecify.annotations.Nullable;

/** Functions whose code is the user's Java. They run only on rows, never while binding. */
public final class JavaFunctions {
  private static final List<String> METHODS = List.of("evaluate", "eval", "call", "apply");

  /** One loader for each jar, so that its classes are compiled once. */
  private static final Map<String, ClassLoader> LOADERS = new ConcurrentHashMap<>();

  private JavaFunctions() {}

  /** A call of a function object, with arguments of its parameters' types. */
  public static Expression call(
      FunctionDefinition.JavaObject function, List<Expression> arguments, Place place) {
    RowFunction row =
        r -> {
          List<@Nullable Object> values = IntStream.range(0, r.count()).mapToObj(r::get).toList();
          Object result;
          try {
            result = function.body().apply(values);
          } catch (RuntimeException e) {
            throw new ValueException("it threw " + e);
          }
          return fitted(function.returns(), result);
        };
    Kernel kernel = (values, size) -> Cursor.map(values, size, function.returns(), false, row);
    return new Call(
        function.name(), function.returns(), arguments, kernel, Call.Mode.STRICT, place);
  }

  /** A call of the class's method that suits the arguments best. */
  public static Expression call(
      FunctionDefinition.JavaClass function,
      List<Expression> arguments,
      SqlSettings settings,
      Place place) {
    List<Method> methods = methods(function);
    Method method =
        methods.stream()
            .filter(each -> distance(each, arguments) >= 0)
            .min(Comparator.comparingInt(each -> distance(each, arguments)))
            .orElseThrow(
                () ->
                    new DefinitionException(
                        place,
                        "%s cannot take %s. It has %s."
                            .formatted(
                                function.name(),
                                arguments.stream().map(Expression::type).toList(),
                                methods)));
    List<JavaValues> parameters = parameters(method);
    List<Expression> cast =
        IntStream.range(0, arguments.size())
            .mapToObj(
                i ->
                    Casts.assign(
                        arguments.get(i),
                        new Field("argument", parameters.get(i).type()),
                        settings,
                        place))
            .toList();
    DataType type = requireNonNull(JavaValues.of(method.getGenericReturnType())).type();
    int chosen = methods.indexOf(method);
    Kernel kernel = (values, size) -> invoke(function, methods(function).get(chosen), values, size);
    return new Call(function.name(), type, cast, kernel, Call.Mode.STRICT, place);
  }

  private static List<JavaValues> parameters(Method method) {
    return Stream.of(method.getGenericParameterTypes())
        .map(JavaValues::of)
        .filter(Objects::nonNull)
        .toList();
  }

  /** How far the arguments are from the method's parameters, or -1 if it cannot take them. */
  private static int distance(Method method, List<Expression> arguments) {
    List<JavaValues> parameters = parameters(method);
    int distance = parameters.size() == arguments.size() ? 0 : -1;
    for (int i = 0; distance >= 0 && i < parameters.size(); i++) {
      DataType given = arguments.get(i).type();
      DataType wanted = parameters.get(i).type();
      int cost = given.equals(wanted) ? 0 : wanted.equals(TypeRules.common(given, wanted)) ? 1 : 2;
      distance = Casts.canAssign(given, wanted) ? distance + cost : -1;
    }
    return distance;
  }

  /** The methods that SQL can call, in an order that is the same on every worker. */
  private static List<Method> methods(FunctionDefinition.JavaClass function) {
    List<Method> methods;
    try {
      methods =
          Stream.of(Class.forName(function.className(), false, loader(function)).getMethods())
              .filter(
                  method ->
                      METHODS.contains(method.getName())
                          && JavaValues.of(method.getGenericReturnType()) != null
                          && parameters(method).size() == method.getParameterCount())
              .sorted(Comparator.comparing(Method::toString))
              .toList();
    } catch (ClassNotFoundException | LinkageError e) {
      String where =
          function.jar() == null ? "the class path. Add USING JAR 'path'" : function.jar();
      throw new DefinitionException(
          function.place(),
          "Class %s cannot be loaded (%s) from %s.".formatted(function.className(), e, where));
    }
    if (methods.isEmpty()) {
      throw new DefinitionException(
          function.place(),
          "Class %s needs a public method named one of %s, whose types are %s."
              .formatted(function.className(), METHODS, JavaValues.SUPPORTED));
    }
    return methods;
  }

  private static ClassLoader loader(FunctionDefinition.JavaClass function) {
    ClassLoader parent = ReflectHelpers.findClassLoader();
    if (function.jar() == null) {
      return parent;
    }
    try {
      Path jar = Path.of(function.jar());
      URL[] urls = {jar.toUri().toURL()};
      return LOADERS.computeIfAbsent(
          jar + " " + Files.getLastModifiedTime(jar), key -> new URLClassLoader(urls, parent));
    } catch (IOException e) {
      throw new DefinitionException(
          function.place(),
          "The jar %s cannot be read. It must be a local file, on every worker."
              .formatted(function.jar()));
    }
  }

  /** Each batch gets an instance of its own, so the class need not be thread-safe. */
  private static Vector invoke(
      FunctionDefinition.JavaClass function, Method method, List<Vector> values, int size) {
    Object instance = Modifier.isStatic(method.getModifiers()) ? null : instantiate(function);
    List<JavaValues> parameters = parameters(method);
    Class<?>[] classes = method.getParameterTypes();
    JavaValues result = requireNonNull(JavaValues.of(method.getGenericReturnType()));
    return Cursor.map(
        values,
        size,
        result.type(),
        false,
        r -> {
          @Nullable Object[] arguments = new Object[classes.length];
          for (int i = 0; i < arguments.length; i++) {
            if (r.isNull(i) && classes[i].isPrimitive()) {
              return null;
            }
            arguments[i] = parameters.get(i).java(r.get(i));
          }
          try {
            return fitted(result.type(), result.sql(method.invoke(instance, arguments)));
          } catch (ReflectiveOperationException e) {
            throw new ValueException("it threw " + Objects.requireNonNullElse(e.getCause(), e));
          }
        });
  }

  private static Object instantiate(FunctionDefinition.JavaClass function) {
    try {
      return Class.forName(function.className(), true, loader(function))
          .getConstructor()
          .newInstance();
    } catch (ReflectiveOperationException | LinkageError e) {
      throw new DefinitionException(
          function.place(),
          "Class %s cannot be created (%s). It must be public, with a public constructor that takes nothing."
              .formatted(function.className(), Objects.requireNonNullElse(e.getCause(), e)));
    }
  }

  /** The result boxed as a vector boxes it, which user code cannot be trusted to have done. */
  private static @Nullable Object fitted(DataType type, @Nullable Object value) {
    boolean whole =
        value instanceof Long
            || value instanceof Integer
            || value instanceof Short
            || value instanceof Byte;
    if (value == null
        || (type == STRING && value instanceof String)
        || (type == BINARY && value instanceof byte[])
        || (type == BOOLEAN && value instanceof Boolean)) {
      return value;
    } else if (whole
        && (TypeRules.isIntegral(type) || TypeRules.isDateOrTime(type))
        && Numbers.fits(((Number) value).longValue(), type == DATE ? INT : type)) {
      return ((Number) value).longValue();
    } else if (value instanceof Number number && TypeRules.isFloatingPoint(type)) {
      return type == FLOAT ? (double) number.floatValue() : number.doubleValue();
    } else if (value instanceof BigDecimal number && type instanceof DecimalType decimal) {
      return Arithmetic.fit(number, decimal);
    } else if (value instanceof List<?> parts && type instanceof ArrayType array) {
      return parts.stream().map(part -> fitted(array.element(), part)).toList();
    } else if (value instanceof List<?> entries
        && type instanceof MapType map
        && entries.stream().allMatch(Objects::nonNull)) {
      return MapFunctions.checked(
          entries.stream().map(entry -> fitted(map.entry(), entry)).toList());
    } else if (value instanceof List<?> parts
        && type instanceof StructType struct
        && parts.size() == struct.size()) {
      return IntStream.range(0, parts.size())
          .mapToObj(i -> fitted(struct.field(i).type(), parts.get(i)))
          .toList();
    }
    throw new ValueException(
        "it returned the %s %s, which does not fit %s"
            .formatted(value.getClass().getSimpleName(), value, type));
  }
}
