package dev.lakebeam.sdk.internal.query.maintain;

import dev.lakebeam.sdk.internal.json.WrappedSource;
import dev.lakebeam.sdk.internal.query.plan.PlanText;
import dev.lakebeam.sdk.internal.source.Changes;
import dev.lakebeam.sdk.internal.source.Source;

/** An input of a query under its name, with how it differs from what the last refresh saw. */
public record Input(String name, Source rows, Changes changes)
    implements PlanText.Named, WrappedSource {}
