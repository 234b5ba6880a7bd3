package dev.lakebeam.transforms.internal.refresh;

import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.internal.definition.Owner;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.json.JsonObject;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a pipeline's table was built from, apart from its sources, whose progress names them.
 *
 * @param owner {@link Owner#NOBODY} for a table of an earlier release
 * @param definition the {@link StoredDefinition} of its last refresh
 */
public record Provenance(TableDefinition.Kind kind, Owner owner, JsonObject definition) {
  public static final String SECTION = "table";

  /** As an owner's environment, whichever refreshes the table first. */
  private static final String ANY_ENVIRONMENT = "*";

  /** Null unless a pipeline has refreshed the table that has these sections. */
  public static @Nullable Provenance in(Map<String, Section> sections) {
    Section section = sections.get(SECTION);
    if (section == null) {
      return null;
    }
    JsonObject json = JsonObject.parse(section.json());
    JsonObject owner = json.object("owner");
    return new Provenance(
        TableDefinition.Kind.valueOf(json.string("kind")),
        owner.has("pipeline")
            ? new Owner(
                owner.string("pipeline"), owner.flag("named", false), owner.string("environment"))
            : Owner.NOBODY,
        json.object("definition"));
  }

  /** What a refresh stores. A pipeline with no name takes no table from one that has. */
  static Provenance after(TablePlan plan, @Nullable Provenance stored) {
    Owner owner =
        stored != null && isClaimed(stored.owner) && !isClaimed(plan.owner())
            ? stored.owner
            : plan.owner();
    return new Provenance(plan.definition().kind(), owner, plan.text().toJson());
  }

  public Section toSection() {
    JsonObject by =
        new JsonObject()
            .put("pipeline", owner.pipeline())
            .put("named", owner.named())
            .put("environment", owner.environment());
    return Section.of(
        new JsonObject()
            .put("kind", kind.name())
            .put("owner", by)
            .put("definition", definition)
            .toString());
  }

  /** The same, given to "pipeline" or to "pipeline/environment". */
  public Provenance givenTo(String name) {
    int slash = name.lastIndexOf('/');
    return new Provenance(
        kind,
        slash < 0
            ? new Owner(name, true, ANY_ENVIRONMENT)
            : new Owner(name.substring(0, slash), true, name.substring(slash + 1)),
        definition);
  }

  public boolean isView() {
    return kind == TableDefinition.Kind.MATERIALIZED_VIEW;
  }

  /** Whether only the release that stored no owner has written it. */
  boolean isOfFirstFormat() {
    return owner.equals(Owner.NOBODY) && definition.members().isEmpty();
  }

  /** Whether that very pipeline, in that environment, refreshed the table last. */
  boolean belongsTo(Owner other) {
    return !owner.pipeline().isEmpty() && owner.equals(other);
  }

  /** Whether the table's owner forbids the other to refresh it. */
  boolean excludes(Owner other) {
    boolean otherPipeline =
        owner.named() && other.named() && !owner.pipeline().equals(other.pipeline());
    boolean otherEnvironment =
        !owner.environment().equals(ANY_ENVIRONMENT)
            && !owner.environment().equals(other.environment());
    return isClaimed(owner) && isClaimed(other) && (otherPipeline || otherEnvironment);
  }

  /** An owner as {@link #givenTo} takes it. */
  public static String nameOf(Owner owner) {
    boolean plain = owner.environment().isEmpty() || owner.environment().equals(ANY_ENVIRONMENT);
    return plain ? owner.pipeline() : owner.pipeline() + "/" + owner.environment();
  }

  private static boolean isClaimed(Owner owner) {
    return owner.named() || !owner.environment().isEmpty();
  }
}
