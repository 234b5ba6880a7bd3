package dev.lakebeam.delta.internal.beam;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.rows.BeamRows;
import dev.lakebeam.sdk.internal.rows.RowConverter;
import java.io.Serializable;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.Row;
import org.joda.time.Duration;

/**
 * Puts each row into a destination exactly once, and gives a {@link Receipts receipt} for each
 * commit. A bounded input is one commit. An unbounded one is a series, whatever its windows.
 */
public final class CommitRows<PartT extends Serializable>
    extends PTransform<PCollection<Row>, PCollection<Row>> {
  public static final Duration DEFAULT_INTERVAL = Duration.standardSeconds(5);

  private final PartDestination<PartT> destination;
  private final Duration interval;

  /**
   * Writes to the destination.
   *
   * @param interval how long rows of an unbounded input wait for others to share their file
   */
  public CommitRows(PartDestination<PartT> destination, Duration interval) {
    this.destination = destination;
    this.interval = interval;
  }

  public static Duration checkedInterval(Duration interval) {
    if (interval.getMillis() <= 0) {
      throw new DefinitionException("The commit interval must be positive, and is " + interval);
    }
    return interval;
  }

  @Override
  public PCollection<Row> expand(PCollection<Row> rows) {
    RowConverter converter = new RowConverter(BeamRows.schemaOf(rows));
    boolean bounded = rows.isBounded() == PCollection.IsBounded.BOUNDED;
    return rows.apply("Unwindow", BeamRows.intoGlobalWindow())
        .apply(new WriteParts<>(converter, destination, bounded ? null : interval))
        .apply(bounded ? new CommitOnce<>(destination) : new CommitInOrder<>(destination, interval))
        .setRowSchema(Receipts.SCHEMA);
  }
}
