package dev.lakebeam.sdk.internal.formats;

import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.json.JsonScanner;
import dev.lakebeam.sdk.internal.json.Tokens;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;
import org.jspecify.annotations.Nullable;

/**
 * Turns XML elements into JSON, so that one set of rules types them. Attributes become fields with
 * a prefix, an element that comes again becomes an array, and text that stands beside either
 * becomes {@link Tokens#MARKUP_TEXT}. For one thread.
 */
public final class XmlRecords {
  public static final int MAX_CHARS = 32 << 20;

  private final String attributePrefix;
  private final @Nullable String empty;
  private long recordChars;
  private boolean tooLarge;

  /** The text {@code empty} stands for an element that holds nothing. */
  public XmlRecords(String attributePrefix, @Nullable String empty) {
    this.attributePrefix = attributePrefix;
    this.empty = empty;
  }

  /** Its parsers never resolve the entities that a document defines or fetches. */
  public static XMLInputFactory factory() {
    XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
    factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
    factory.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, false);
    factory.setProperty(XMLInputFactory.IS_NAMESPACE_AWARE, false);
    return factory;
  }

  /** The element that has just started, up to so many children, or null if it is too large. */
  public byte @Nullable [] json(XMLStreamReader in, int children) throws XMLStreamException {
    recordChars = 0;
    tooLarge = false;
    Object value = element(in, 1, children);
    JsonObject record =
        value instanceof JsonObject fields
            ? fields
            : new JsonObject().put(Tokens.MARKUP_TEXT, value);
    return tooLarge ? null : record.toBytes();
  }

  /** An object, or the text of an element that holds nothing else. */
  private @Nullable Object element(XMLStreamReader in, int depth, int children)
      throws XMLStreamException {
    Map<String, List<@Nullable Object>> members = new LinkedHashMap<>();
    for (int i = 0; i < in.getAttributeCount(); i++) {
      String prefix = in.getAttributePrefix(i);
      String name =
          (prefix == null || prefix.isEmpty() ? "" : prefix + ":") + in.getAttributeLocalName(i);
      recordChars += name.length() + in.getAttributeValue(i).length();
      if (!name.equals("xmlns") && !name.startsWith("xmlns:") && !name.equals("xsi:nil")) {
        members
            .computeIfAbsent(attributePrefix + name, first -> new ArrayList<>())
            .add(in.getAttributeValue(i));
      }
    }
    StringBuilder text = new StringBuilder();
    for (int left = children;
        left > 0 && !tooLarge && in.next() != XMLStreamConstants.END_ELEMENT; ) {
      if (in.isStartElement()) {
        recordChars += 2 * in.getLocalName().length() + "<></>".length();
        left--;
        tooLarge = recordChars > MAX_CHARS || depth >= JsonScanner.MAX_NESTING;
        members
            .computeIfAbsent(in.getLocalName(), first -> new ArrayList<>())
            .add(element(in, depth + 1, Integer.MAX_VALUE));
      } else if (in.hasText() && in.getEventType() != XMLStreamConstants.COMMENT) {
        recordChars += in.getTextLength();
        tooLarge = recordChars > MAX_CHARS;
        text.append(in.getText());
      }
    }
    String own = text.toString().isBlank() ? null : text.toString().strip();
    if (members.isEmpty()) {
      return own == null ? empty : own;
    }
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    members.forEach(
        (name, values) -> fields.put(name, values.size() == 1 ? values.get(0) : values));
    return JsonObject.of(fields)
        .put(Tokens.MARKUP_TEXT, own == null ? fields.get(Tokens.MARKUP_TEXT) : own);
  }
}
