package caveats

// The kinds of omission that concern definitions.
var (
	TargetOnlyObjects = Omission{"object that only the target has", "objects that only the target has"}
	ManagedObjects    = Omission{"object that the servers manage", "objects that the servers manage"}
	RenamedObjects    = Omission{"template or alias that doesn't suit the new names", "templates or aliases that don't suit the new names"}
	UnportableParts   = Omission{"definition's parts that the target can't have", "definitions' parts that the target can't have"}
	OtherSettings     = Omission{"index's settings that are tied to its cluster", "indices' settings that are tied to their cluster"}
	TargetOnlyFields  = Omission{"data stream's fields that only the target has", "data streams' fields that only the target has"}
	MixedTypes        = Omission{"data stream's fields that have several types", "data streams' fields that have several types"}
	ComputedPipelines = Omission{"pipeline that is chosen by a document's fields", "pipelines that are chosen by a document's fields"}
)
