package dev.lakebeam.transforms.internal.target;

import dev.lakebeam.sdk.internal.definition.FlowDefinition;
import dev.lakebeam.sdk.internal.source.Source;
import java.io.Serializable;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one flow's query gave in this refresh, before the table's expectations.
 *
 * @param version the result of a snapshot's WITH VERSION query
 * @param erased what erasures keep out beyond that which the rows already lack
 * @param uncompacted the Kafka topics among its inputs that are known not to be compacted
 */
public record Feed(
    FlowDefinition flow,
    Source rows,
    @Nullable Source version,
    KeptOut erased,
    Set<String> uncompacted)
    implements Serializable {
  public Feed(FlowDefinition flow, Source rows, @Nullable Source version) {
    this(flow, rows, version, KeptOut.NOTHING, Set.of());
  }
}
