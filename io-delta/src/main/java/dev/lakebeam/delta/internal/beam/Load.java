package dev.lakebeam.delta.internal.beam;

import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.work.Work;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;

/** The parts that go into one commit. */
record Load<PartT extends Serializable>(Ticket ticket, List<PartT> parts) implements Serializable {
  /** Commits the parts, unless an earlier attempt did. */
  Work<Counts> commitTo(PartDestination<PartT> destination) throws IOException {
    return Work.done(ticket)
        .then(
            own ->
                own.isCommittedTo(destination)
                    ? Work.done(Counts.NONE)
                    : destination.commit(parts, own));
  }
}
