package dev.lakebeam.sdk.internal.expr.function;

import static dev.lakebeam.sdk.internal.types.Primitive.DOUBLE;

import dev.lakebeam.sdk.internal.batch.DoubleVector;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.StructType;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** An accumulator whose state for a group is a few doubles. */
abstract class DoubleStates extends GroupArrays {
  /** For each field of the state, its value in each group. */
  final double[][] columns;

  private final StructType stateType;
  private final RowFunction formula;

  /**
   * @param formula gives the result from the state's fields
   */
  DoubleStates(StructType stateType, RowFunction formula) {
    this.stateType = stateType;
    this.formula = formula;
    columns = new double[stateType.size()][0];
  }

  static StructType stateOf(String... names) {
    return new StructType(Stream.of(names).map(name -> new Field(name, DOUBLE)).toList());
  }

  static double[][] columnsOf(Vector state) {
    return ((StructVector) state)
        .fields().stream().map(field -> ((DoubleVector) field).values()).toArray(double[][]::new);
  }

  @Override
  final void resize(int slots) {
    Arrays.setAll(columns, i -> Arrays.copyOf(columns[i], slots));
  }

  @Override
  final Vector read(int from, int to, boolean finished) {
    List<Vector> fields =
        Stream.of(columns)
            .<Vector>map(
                column ->
                    new DoubleVector(DOUBLE, to - from, Arrays.copyOfRange(column, from, to), null))
            .toList();
    return finished
        ? Cursor.map(fields, to - from, DOUBLE, true, formula)
        : new StructVector(stateType, to - from, fields, null);
  }

  @Override
  public final long bytes() {
    return 8L * columns.length * columns[0].length;
  }
}
