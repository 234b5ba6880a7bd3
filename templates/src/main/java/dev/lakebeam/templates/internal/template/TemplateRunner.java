package dev.lakebeam.templates.internal.template;

import dev.lakebeam.runners.Jobs;
import dev.lakebeam.runners.RunnerProfile;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.templates.internal.console.AttendedRun;
import dev.lakebeam.templates.internal.console.Exit;
import dev.lakebeam.templates.internal.console.Terminal;
import dev.lakebeam.templates.internal.run.Engine;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.beam.sdk.Pipeline;

/**
 * Runs a template. Beside its own options it takes {@code --runner=NAME}, {@code --detach}, {@code
 * --verbose} and any of Beam's.
 */
public final class TemplateRunner {
  private static final String RUNNER = "--runner=";

  private TemplateRunner() {}

  /**
   * The body of a template's {@code main}. On success it returns, as a cluster's client expects.
   */
  public static void main(Template<?> template, String... args) {
    boolean verbose = List.of(args).contains("--verbose");
    Terminal terminal = Terminal.ofProcess(verbose);
    int status;
    try {
      status = run(template, List.of(args), terminal);
    } catch (IOException | RuntimeException e) {
      status = Exit.report(e, terminal, verbose);
    }
    terminal.out().flush();
    terminal.err().flush();
    if (status != Exit.DONE) {
      System.exit(status);
    }
  }

  /** Returns the exit status. */
  public static int run(Template<?> template, List<String> args, Terminal terminal)
      throws IOException {
    List<String> own = new ArrayList<>();
    List<String> beam = new ArrayList<>();
    RunnerProfile profile = RunnerProfile.DIRECT;
    for (String argument : joined(args)) {
      if (argument.startsWith(RUNNER)) {
        profile = RunnerProfile.named(argument.substring(RUNNER.length()));
      } else if (!argument.equals("--verbose")) {
        (template.takes(argument) ? own : beam).add(argument);
      }
    }
    // A Flex Template's launcher must end once it has described the job.
    boolean detached = beam.remove("--detach") || profile == RunnerProfile.DATAFLOW;
    if (detached && Engine.isEmbedded(profile, beam)) {
      throw new DefinitionException(
          "--detach needs a cluster, as an embedded runner ends with this process.");
    }
    if (detached && profile != RunnerProfile.DATAFLOW) {
      beam.add("--attachedMode=false");
    }
    Engine engine =
        Engine.start(
            profile, beam, template.parameters().stream().map(it -> "--" + it.name()).toList());
    Job job = template.job(own);
    if (job instanceof Job.Tables tables && !detached) {
      return new AttendedRun(
              tables.definition(), tables.storage(), tables.request(), tables.continuous())
          .run(engine, terminal, () -> {});
    }
    Pipeline pipeline = newPipeline(job, engine);
    job.applyTo(pipeline);
    if (detached) {
      pipeline.run();
      terminal.out().println("Submitted " + pipeline.getOptions().getJobName() + ".");
    } else {
      Jobs.runToEnd(pipeline);
    }
    return Exit.DONE;
  }

  private static Pipeline newPipeline(Job job, Engine engine) {
    if (job instanceof Job.Tables tables && tables.continuous()) {
      return engine.newContinuousPipeline();
    }
    return job instanceof Job.Graph graph && graph.unbounded()
        ? engine.newStreamingPipeline()
        : engine.newPipeline();
  }

  /** Turns {@code --name value} into {@code --name=value}, the only form that Beam takes. */
  private static List<String> joined(List<String> args) {
    List<String> joined = new ArrayList<>();
    for (String argument : args) {
      int last = joined.size() - 1;
      if (!argument.startsWith("--") && last >= 0 && !joined.get(last).contains("=")) {
        joined.set(last, joined.get(last) + "=" + argument);
      } else {
        joined.add(argument);
      }
    }
    return joined;
  }
}
