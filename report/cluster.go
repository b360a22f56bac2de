package report

// The codes of clusters.
const (
	NoCluster    Code = "cluster.connection"
	NotInCluster Code = "cluster.none"
	NotMoved     Code = "cluster.not-moved"
	WasMoved     Code = "cluster.moved"
	ClusterInUse Code = "cluster.in-use"
	ClusterEmpty Code = "cluster.empty"
	SameDatabase Code = "cluster.same-database"
	LocksLost    Code = "cluster.locks-lost"
	// NotAlone never reaches a person: the import is made again by itself.
	NotAlone Code = "import.not-alone"
)

var clusterCatalogue = map[Code]entry{
	NoCluster:    {Failure, "Cannot open the cluster's database‹: {local}›.", "Check that the server is running, and database under [cluster] in synch.toml."},
	NotInCluster: {Usage, "This site is not in a cluster.", "Move it to one with: synch cluster postgres://USER@HOST/NAME"},
	NotMoved:     {Usage, "synch.toml names a cluster, but the site's state has not been moved there.", "Run: synch cluster"},
	WasMoved:     {Usage, "The site's state is in a cluster, which synch.toml no longer names.", "Put the [cluster] section back."},
	ClusterInUse: {Usage, "That database has the state of another site with this name.", "Use another database, or drop that site's schema in it."},
	ClusterEmpty: {Usage, "The site's state was moved to a cluster, but this database does not have it.", "Name the database that has it, or restore that. To start afresh, remove the folder state and run: synch cluster"},
	SameDatabase: {Usage, "The cluster cannot use the site's own database, whose long snapshots would slow its queue.", "Make another database for it."},
	LocksLost:    {Busy, "This process lost its connection to the cluster, and another may have taken over its work.", "Run the same command again."},
	NotAlone:     {Busy, "This bundle cannot be imported beside others.", "Run the same command again."},
}
