package dev.lakebeam.transforms.internal.source.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.formats.XmlRecords;
import dev.lakebeam.sdk.internal.json.Dialect;
import dev.lakebeam.sdk.internal.json.JsonScanner;
import java.io.CharConversionException;
import java.io.IOException;
import java.io.InputStreamReader;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/** XML, each element of one name being a record. */
public final class XmlFormat extends TextFormat {
  private final String rowTag;
  private final String attributePrefix;

  public XmlFormat(String rowTag, String attributePrefix) {
    this.rowTag = rowTag;
    this.attributePrefix = attributePrefix;
  }

  /** Reads the JSON that a record was turned into, and says whether it is that. */
  public static boolean reread(byte[] json, long line, RecordSink sink) throws IOException {
    JsonScanner scanner = new JsonScanner();
    if (!scanner.scanWhole(json, 0, json.length)) {
      return false;
    }
    scanner.tokens().spelledIn(Dialect.MARKUP);
    scanner.tokens().untype();
    sink.record(scanner.tokens(), json, 0, json.length, line);
    return true;
  }

  @Override
  Layout start(TextWindow head) {
    return new Document();
  }

  private final class Document implements Layout {
    private final JsonScanner scanner = new JsonScanner();
    private final XmlRecords records = new XmlRecords(attributePrefix, null);

    Document() {
      scanner.tokens().spelledIn(Dialect.MARKUP);
    }

    @Override
    public boolean isSplittable() {
      return false;
    }

    @Override
    public boolean isBetweenValues() {
      return false;
    }

    @Override
    public void skipNext(TextWindow window) {
      window.moveTo(window.limit);
    }

    /** Reads the whole document, as the parser reads ahead. */
    @Override
    public void readNext(TextWindow window, RecordSink sink) throws IOException {
      XMLInputFactory factory = XmlRecords.factory();
      boolean found = false;
      String other = "";
      try {
        XMLStreamReader in =
            window.isTranscoded()
                ? factory.createXMLStreamReader(new InputStreamReader(window.rest(), UTF_8))
                : factory.createXMLStreamReader(window.rest());
        for (int elements = 0; in.hasNext() && !sink.isFull(); ) {
          if (in.next() != XMLStreamConstants.START_ELEMENT) {
            continue;
          } else if (in.getLocalName().equals(rowTag)) {
            found = true;
            readRecord(in, window, sink);
          } else if (++elements == 2) {
            other = in.getLocalName();
          }
        }
      } catch (XMLStreamException broken) {
        throw failure(broken, window);
      }
      if (!found && !other.isEmpty() && !sink.isFull()) {
        throw new UnclearFile(
            window.place(),
            "no element is called " + rowTag,
            "Check the option rowTag; the document starts with " + other + ".");
      }
    }

    private static DataException failure(XMLStreamException broken, TextWindow window)
        throws IOException {
      // The parser reports bytes that are not of the character set as an IOException too.
      if (broken.getNestedException() instanceof IOException reading
          && !(reading instanceof CharConversionException)) {
        throw reading;
      }
      window.line = broken.getLocation() == null ? 1 : broken.getLocation().getLineNumber();
      return Problems.quoting(
          window.place()
              + ": the file is not well-formed XML. Mend it, set the option encoding, or leave it out with pathGlobFilter.",
          String.valueOf(broken.getMessage()).replaceFirst("(?s).*Message: ", ""));
    }

    private void readRecord(XMLStreamReader in, TextWindow window, RecordSink sink)
        throws XMLStreamException, IOException {
      window.line = in.getLocation().getLineNumber();
      byte[] json = records.json(in, Integer.MAX_VALUE);
      if (json == null) {
        throw new DataException(
            "%s: the record is longer than %d MB or deeper than %d levels, which are the limits. Check the option rowTag."
                .formatted(window.place(), XmlRecords.MAX_CHARS >> 20, JsonScanner.MAX_NESTING));
      }
      if (scanner.scanWhole(json, 0, json.length)) {
        scanner.tokens().untype();
        sink.record(scanner.tokens(), json, 0, json.length, window.line);
      } else {
        sink.malformed(json, 0, json.length, window.line);
      }
    }
  }
}
