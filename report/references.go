package report

// The codes of values that refer to something in their own database, or that their text does not describe.
const (
	NoLargeObject       Code = "value.no-large-object"
	EmbeddedLargeObject Code = "value.embedded-large-object"
	DanglingObjectName  Code = "value.dangling-name"
	LossyTextForm       Code = "value.lossy-text"
	Untranslatable      Code = "value.untranslatable"
)

const correctOrOmit = `Correct the row, or leave the column out with omit = ["{column}"] in the table's section of synch.toml.`

var referenceCatalogue = map[Code]entry{
	NoLargeObject: {Refused, cell + "the oid {value} refers to no large object at its source, and could refer to another row's here.",
		`Correct the row where it comes from. If the column holds plain numbers, set types.{column} = "int64" in the table's section of synch.toml.`},
	EmbeddedLargeObject: {Refused, cell + "{value} refers to a large object, whose content is not replicated from a key, an array or a composite.",
		`Store the reference in an oid column that is in no key, or leave the column out with omit = ["{column}"] in the table's section of synch.toml.`},
	DanglingObjectName: {Refused, cell + "{value} is the oid of a dropped object, and could be another object's at a receiver.", correctOrOmit},
	LossyTextForm: {Refused, cell + "the type {type} does not read its own text {value} back as the same value.",
		`Give the column another type, or leave it out with omit = ["{column}"] in the table's section of synch.toml.`},
	Untranslatable: {Refused, cell + "the text has bytes that the database cannot convert from {encoding} to Unicode and back.", correctOrOmit},
}
