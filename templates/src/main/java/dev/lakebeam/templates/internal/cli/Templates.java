package dev.lakebeam.templates.internal.cli;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.NearestName;
import dev.lakebeam.templates.internal.template.Template;
import dev.lakebeam.templates.jobs.ChangeSetsToDelta;
import dev.lakebeam.templates.jobs.DebeziumToDelta;
import dev.lakebeam.templates.jobs.FilesToDelta;
import dev.lakebeam.templates.jobs.KafkaToDelta;
import dev.lakebeam.templates.jobs.Medallion;
import dev.lakebeam.templates.jobs.SqlPipeline;
import java.util.List;

/** The templates that the command line knows. */
public final class Templates {
  public static final List<Template<?>> ALL =
      List.of(
          SqlPipeline.TEMPLATE,
          KafkaToDelta.TEMPLATE,
          FilesToDelta.TEMPLATE,
          ChangeSetsToDelta.TEMPLATE,
          DebeziumToDelta.TEMPLATE,
          Medallion.TEMPLATE);

  private Templates() {}

  static Template<?> named(String name) {
    for (Template<?> template : ALL) {
      if (template.name().equals(name)) {
        return template;
      }
    }
    throw new DefinitionException(
        "There is no template "
            + name
            + "."
            + NearestName.hint(name, ALL.stream().map(Template::name).toList()));
  }
}
