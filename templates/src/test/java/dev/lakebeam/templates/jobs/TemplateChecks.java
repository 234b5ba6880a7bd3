package dev.lakebeam.templates.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.runners.RunnerProfile;
import dev.lakebeam.templates.internal.cli.Shell;
import dev.lakebeam.templates.internal.template.Template;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.beam.model.pipeline.v1.RunnerApi;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.util.construction.PipelineTranslation;
import org.apache.beam.sdk.util.construction.graph.PipelineValidator;

/** Checks that every template's test makes. */
public final class TemplateChecks {
  private static final Set<String> STANDARD_PRIMITIVES =
      Set.of(
          "beam:transform:impulse:v1",
          "beam:transform:pardo:v1",
          "beam:transform:flatten:v1",
          "beam:transform:group_by_key:v1",
          "beam:transform:window_into:v1");

  private TemplateChecks() {}

  /**
   * Requires the job to translate to Beam's portable form, with primitives that every runner has.
   */
  public static void assertPortable(Template<?> template, String... args) throws IOException {
    Pipeline pipeline = Pipeline.create(RunnerProfile.DIRECT.options(List.of()));
    template.job(List.of(args)).applyTo(pipeline);
    RunnerApi.Pipeline portable = PipelineTranslation.toProto(pipeline);
    PipelineValidator.validate(portable);
    assertThat(portable.getComponents().getTransformsMap().values())
        .filteredOn(
            transform -> transform.getSubtransformsCount() == 0 && !returnsItsInput(transform))
        .map(transform -> transform.getSpec().getUrn())
        .isNotEmpty()
        .isSubsetOf(STANDARD_PRIMITIVES);
  }

  private static boolean returnsItsInput(RunnerApi.PTransform transform) {
    return transform.getOutputsCount() > 0
        && transform.getInputsMap().values().containsAll(transform.getOutputsMap().values());
  }

  /** Runs the template through the command line. */
  public static Shell.Result run(Template<?> template, String... args) {
    return Shell.lakebeam(
        Stream.concat(Stream.of("template", template.name()), Stream.of(args))
            .toArray(String[]::new));
  }
}
