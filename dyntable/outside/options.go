package outside

import (
	"math"
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/dyntable/source"
	"streamsql/internal/catalog"
	"streamsql/internal/option"
)

var (
	// OnError is an option of jobs too.
	OnError = option.Enum("on_error", "What to do with a record that cannot be read or a row that cannot be computed.", "fail", "skip").Default("fail")

	connectorName = option.String("connector", "The kind of outside system.").Required()
	changelogMode = option.Enum("changelog", "How a sink is given changes. Unset, it is the richest that the sink can carry.",
		changelog.Append, changelog.Retract, changelog.Upsert)

	tableOptions = slices.Concat(option.Set{connectorName, changelogMode, OnError}, source.WatermarkOptions, LookupOptions)
)

var (
	lookupCache = option.Enum("lookup.cache", "Whether a lookup join keeps the rows that it has found.", "none", "partial").Default("none")
	cacheRows   = option.Int("lookup.partial-cache.max-rows", "How many rows a join's cache holds.", 1, math.MaxInt32).Default("100000")
	cacheFor    = option.Duration("lookup.partial-cache.expire-after-write", "How long a cached row is used.").Default("1 min")
	cacheMisses = option.Bool("lookup.partial-cache.cache-missing-key", "Whether the cache also keeps that a key has no row.").Default("true")

	// LookupOptions are those of an outside table in which rows can be looked up.
	LookupOptions = option.Set{
		lookupCache, cacheRows, cacheFor, cacheMisses, option.NoEffect("lookup.max-retries"),
		option.Refused("lookup.partial-cache.expire-after-access", "Use 'lookup.partial-cache.expire-after-write'."),
		option.Refused("lookup.cache.#", "Use 'lookup.cache' = 'partial', with the 'lookup.partial-cache' options."),
	}
)

// checkLookupOptions refuses those that would have no effect.
func checkLookupOptions(options option.Values, traits connectors.Traits) error {
	sized := cacheRows.IsSet(options) || cacheFor.IsSet(options) || cacheMisses.IsSet(options)
	switch cached := lookupCache.Get(options) == "partial"; {
	case cached && traits.Searches == 0:
		return lookupCache.Invalid("rows cannot be looked up in this table")
	case sized && !cached:
		return lookupCache.Invalid("the 'lookup.partial-cache' options need it to be 'partial'")
	}
	return nil
}

// Skips reports whether the options of a table or job have it pass over bad rows.
func Skips(options option.Values) bool { return OnError.Get(options) == "skip" }

// ConnectorName returns that of a table's connector, in lower case.
func ConnectorName(r *catalog.Relation) string { return strings.ToLower(connectorName.Get(r.Options)) }
