package dev.lakebeam.templates.internal.template;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Locale;

/** Writes the {@code metadata.json} of a Dataflow Flex Template from a template's options. */
public final class FlexMetadata {
  private FlexMetadata() {}

  public static String of(Template<?> template) {
    ObjectNode root = new ObjectMapper().createObjectNode();
    root.put("name", "lakebeam-" + template.name()).put("description", template.description());
    ArrayNode parameters = root.putArray("parameters");
    for (Template.Parameter parameter : template.parameters()) {
      String words = parameter.name().replaceAll("(?=[A-Z])", " ").toLowerCase(Locale.ROOT);
      ObjectNode entry =
          parameters
              .addObject()
              .put("name", parameter.name())
              .put("label", Character.toUpperCase(words.charAt(0)) + words.substring(1))
              .put("helpText", parameter.help())
              .put("isOptional", !parameter.required());
      if (parameter.type() == boolean.class || parameter.type() == Boolean.class) {
        entry.putArray("regexes").add("^(true|false)$");
      }
    }
    return root.toPrettyString() + "\n";
  }
}
