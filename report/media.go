package report

// The codes of volumes, checksums and recovery data.
const (
	BadVolumeSize  Code = "media.volume-size"
	BadParity      Code = "media.parity"
	TooManyVolumes Code = "media.volume-count"
	FileTooLarge   Code = "media.too-large"
	MissingVolume  Code = "media.volume-missing"
	WrongVolume    Code = "media.volume-wrong"
	MissingFile    Code = "media.file-missing"
	WrongChecksum  Code = "media.checksum"
	NoChecksums    Code = "media.no-checksums"
	BeyondRepair   Code = "media.beyond-repair"

	WasRepaired      Code = "media.repaired"
	DamagedCopy      Code = "media.damaged-copy"
	DamagedCompanion Code = "media.damaged-companion"
	OthersIntact     Code = "media.others-intact"
	ChecksumsOnly    Code = "media.checksums-only"
)

var mediaCatalogue = map[Code]entry{
	BadVolumeSize:  {Usage, "--volume-size cannot be \"{value}\".", "Give a size of at least 10kB, such as 700MB, 4GB or 1.5GiB."},
	BadParity:      {Usage, "--parity cannot be \"{value}\".", "Give a whole percentage from 1% to 100%, such as 10%."},
	TooManyVolumes: {Usage, "The bundle needs more than {count} volumes of this size.", "Give a larger --volume-size."},
	FileTooLarge:   {Failure, "The file system of {path} cannot hold a file this large.", "Export again with --volume-size, or a smaller one. For a stick in FAT format, use --volume-size 4GB."},
	MissingVolume:  {Damaged, "Volume {number} of {count} is missing: {name}.", "Run the command again with all the folders that hold the volumes."},
	WrongVolume:    {Damaged, "Volume {number} of {count} is damaged, or belongs to another bundle or an earlier export: {path}.", "Copy that volume from the sender again."},
	MissingFile:    {Damaged, "{name} is missing, although its checksums or its recovery data are here.", copyAgain},
	WrongChecksum:  {Damaged, "The file is damaged or incomplete: it does not match its checksum.", copyAgain},
	NoChecksums:    {Damaged, "The file cannot be checked without its keys, because {name} is missing or damaged.", "Copy that file from the sender too, or run verify at the receiving site."},
	BeyondRepair:   {Damaged, "The recovery data cannot repair it: too much is damaged, or the data is for another file.", copyAgain},

	WasRepaired:      {0, "The file is damaged, and {size} of it were repaired from its recovery data. The medium was not changed.", "Do not rely on this medium again."},
	DamagedCopy:      {0, "The copy {path} is damaged or incomplete, so {other} is used.", ""},
	DamagedCompanion: {0, "{name} is damaged or missing, but the file that it accompanies does not need it.", ""},
	OthersIntact:     {0, "The volumes that are here match their checksums.", ""},
	ChecksumsOnly:    {0, "It was checked without keys, so its signature was not checked.", ""},
}
