package mapping

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/jsontree"
)

// The acting settings that name another object, or that stop writes.
const (
	DefaultPipeline = "default_pipeline"
	FinalPipeline   = "final_pipeline"
	ILMPolicy       = "lifecycle.name"
	// ISMPolicy is not kept among an index's settings, but OpenSearch's explain API shows it under this name.
	ISMPolicy     = "plugins.index_state_management.policy_id"
	WriteBlock    = "blocks.write"
	ReadOnlyBlock = "blocks.read_only"
)

// ActingSettings would change, delete or refuse the documents of a copy. They stand in the order in which
// they can be set: a policy after what it reads, and last the block that forbids changes of settings too.
var ActingSettings = []string{
	DefaultPipeline, FinalPipeline,
	"lifecycle.rollover_alias", "lifecycle.indexing_complete", "lifecycle.origination_date", "lifecycle.parse_origination_date", ILMPolicy,
	"plugins.index_state_management.rollover_alias", "plugins.index_state_management.rollover_skip", ISMPolicy,
	WriteBlock, ReadOnlyBlock,
}

// IsOtherVendors reports whether a setting belongs to the life-cycle management that a server's vendor doesn't have.
func IsOtherVendors(setting string, server indices.Dialect) bool {
	if server.OpenSearch {
		return under(setting, "lifecycle")
	}
	return under(setting, "plugins.index_state_management", "opendistro.index_state_management")
}

// ActingSettingsIn returns those that are in force, by their flat names.
func ActingSettingsIn(settings *jsontree.Node) *jsontree.Node {
	acting, flat := jsontree.NewObject(), FlatSettings(settings)
	for _, name := range ActingSettings {
		value := flat.Get(name).Text()
		switchedOff := value == "" || value == "_none" || value == "false"
		// A server notes this policy's name in a setting at times, and doesn't go by it.
		if !switchedOff && name != ISMPolicy {
			acting.Set(name, flat.Get(name))
		}
	}
	return acting
}

// SettingsOf returns an index's settings as they are nested.
func SettingsOf(index *indices.Index) *jsontree.Node {
	settings, _ := jsontree.ParseObject(index.Settings) // Resolve has read them as JSON; any other shape holds none
	return settings
}

// WithoutActingSettings returns an index's other settings.
func WithoutActingSettings(index *indices.Index) jsontext.Value {
	settings := SettingsOf(index)
	removeActing(settings, "")
	return settings.JSON()
}

func removeActing(settings *jsontree.Node, prefix string) {
	for step, value := range settings.SortedMembers() {
		if value.IsObject() {
			removeActing(value, prefix+step+".")
		}
		if value.IsEmpty() && value.IsObject() || slices.Contains(ActingSettings, strings.TrimPrefix(prefix+step, "index.")) {
			settings.Remove(step)
		}
	}
}

// LeftOutPipeline returns the default pipeline, which Translate leaves out since the target may lack it, or "".
func (t *Translation) LeftOutPipeline() string { return t.leftOut.Get(DefaultPipeline).Text() }

// KeepPipeline puts the default pipeline back. It doesn't act on a copy, whose writes skip it.
func (t *Translation) KeepPipeline() {
	value := t.leftOut.Get(DefaultPipeline)
	t.settings.Set(DefaultPipeline, value)
	t.leftOut.Remove(DefaultPipeline)
	t.losses = slices.DeleteFunc(t.losses, func(loss string) bool { return loss == settingLoss(DefaultPipeline, value) })
}
