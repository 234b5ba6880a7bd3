package dev.lakebeam.templates.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.lakebeam.runners.Jobs;
import dev.lakebeam.runners.RunnerProfile;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.Checkout;
import dev.lakebeam.transforms.RefreshTables;
import dev.lakebeam.transforms.TableSet;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.beam.sdk.Pipeline;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class NotificationsTest {
  private static final String TABLE =
      """
      CREATE STREAMING TABLE t (CONSTRAINT known EXPECT (email <> '${banned}') ON VIOLATION FAIL UPDATE)
      SCHEDULE EVERY 1 SECOND AS SELECT email, n FROM STREAM csv.`in`
      """;

  private final BlockingQueue<String> posts = new LinkedBlockingQueue<>();
  private Shell shell;
  private HttpServer web;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    shell = new Shell(folder);
    shell.write("p.sql", TABLE);
    shell.write("in/1.csv", "email,n\nann@example.com,1\n");
    web = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    web.createContext(
        "/hook",
        exchange -> {
          posts.add(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
          exchange.sendResponseHeaders(204, -1);
          exchange.close();
        });
    web.start();
  }

  @AfterEach
  void close() {
    web.stop(0);
  }

  @Test
  void aFailureIsMailedAndPostedWithNoValueOfARowOrASetting() throws Exception {
    try (ServerSocket smtp = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      FutureTask<String> mail = new FutureTask<>(() -> receive(smtp));
      new Thread(mail).start();
      String settings =
          settings(
              "{alerts: [on-flow-failure], email_recipients: [ops@example.com], webhook: %s}"
                  .formatted(url("hook")),
              "mail: {from: lake@example.com, smtp: {host: 127.0.0.1, localhost: test, port: %s}}"
                  .formatted(smtp.getLocalPort()));
      shell.onLake("run", settings, "--set=banned=bo@example.com").ok();
      assertThat(posts).isEmpty();
      shell.write("in/2.csv", "email,n\nbo@example.com,4711\n");
      assertThat(shell.onLake("run", settings, "--set=banned=bo@example.com").failed(1))
          .contains("4711");
      assertThat(
              shell.rows(
                  "SELECT message FROM event_log() WHERE level = 'ERROR' AND event_type = 'flow_progress'"))
          .singleElement()
          .asString()
          .contains("${banned}")
          .doesNotContain("bo@example");
      assertThat(mail.get())
          .contains("RCPT TO:<ops@example.com>", "Subject: Lakebeam: shop failed");
      assertThat(posts)
          .singleElement()
          .asString()
          .contains("\"on-flow-failure\"", "\"name\":\"t\"");
      assertThat(List.of(mail.get(), posts.take()))
          .allSatisfy(
              text -> assertThat(text).contains("known").doesNotContain("4711", "bo@example"));
    }
  }

  @Test
  void theCookbooksSettingsTellOfAFailedRun() throws Exception {
    String recipe =
        Files.readString(Checkout.ROOT.resolve("docs/cookbook.md")).split("## Be told", 2)[1];
    Shell.lakebeam("init", shell.path("shop")).ok();
    shell.write(
        "shop/lakebeam.yaml",
        recipe.split("```(yaml)?", 3)[1].replace("{{secrets/chat/url}}", url("hook")));
    shell.write(
        "shop/fails.sql",
        "CREATE MATERIALIZED VIEW v (CONSTRAINT none EXPECT (n = 0) ON VIOLATION FAIL UPDATE) AS SELECT 1 AS n");

    Shell.lakebeam("run", shell.path("shop")).failed(1);
    assertThat(posts).singleElement().asString().contains("on-update-failure");
  }

  @Test
  void aFailedDeliveryFailsNoRunAndShowsNoUrl() throws IOException {
    String settings =
        settings(
            "{alerts: on-update-success, email_recipients: a@example.com, webhook: %s}"
                .formatted(url("token123")),
            "");
    Shell.Result result = shell.onLake("run", settings, "--set=banned=x", "--strict");
    result.ok();
    assertThat(result.err()).contains("status 404", "mail.smtp.host").doesNotContain("token123");
  }

  @Test
  void aWrongDefinitionIsFatal() throws Exception {
    String settings =
        settings("{alerts: on-update-fatal-failure, webhook: %s}".formatted(url("hook")), "");
    shell.onLake("run", settings).failed(2);
    assertThat(posts.take()).contains("on-update-fatal-failure", "has no value");
  }

  @Test
  void aJobThatNobodyAttendsTellsBeforeItFails() throws Exception {
    TableSet tables =
        TableSet.named("shop")
            .withSqlFile(Path.of(shell.path("p.sql")))
            .withSetting("banned", "ann@example.com")
            .withWebhook(url("hook"), "on-update-failure");
    Pipeline pipeline = Pipeline.create(RunnerProfile.DIRECT.options(List.of()));
    pipeline.apply(RefreshTables.of(tables, shell.path("lake")));
    assertThatThrownBy(() -> Jobs.runToEnd(pipeline)).isInstanceOf(DataException.class);
    assertThat(posts).singleElement().asString().contains("shop failed").doesNotContain("ann@");
  }

  @Test
  void aContinuousRunTellsWhenATableBeginsToFail() throws Exception {
    String settings = settings("{alerts: on-flow-failure, webhook: %s}".formatted(url("hook")), "");
    Shell.Running run =
        Shell.start(
            "run",
            settings,
            "--storage",
            shell.path("lake"),
            "--set=banned=ann@example.com",
            "--continuous");
    try {
      assertThat(run.out().readLine()).contains("t: failed");
      assertThat(posts).singleElement().asString().contains("t: failed");
    } finally {
      run.thread().interrupt();
    }
    assertThat(run.status().get()).isOne();
  }

  private String settings(String notification, String configuration) throws IOException {
    return shell.write(
        "p.yaml",
        "name: shop\nnotifications: [%s]\nconfiguration: {%s}"
            .formatted(notification, configuration));
  }

  private String url(String path) {
    return "http://127.0.0.1:" + web.getAddress().getPort() + "/" + path;
  }

  /** Takes one mail, and gives all that the client said. */
  private static String receive(ServerSocket server) throws IOException {
    StringJoiner said = new StringJoiner("\n");
    try (Socket client = server.accept()) {
      BufferedReader in = new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8));
      client.getOutputStream().write("220 ready\r\n".getBytes(UTF_8));
      boolean inBody = false;
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        said.add(line);
        inBody &= !line.equals(".");
        if (!inBody) {
          inBody = line.equals("DATA");
          client
              .getOutputStream()
              .write(
                  (inBody ? "354 go\r\n" : line.equals("QUIT") ? "221 bye\r\n" : "250 ok\r\n")
                      .getBytes(UTF_8));
        }
      }
    }
    return said.toString();
  }
}
