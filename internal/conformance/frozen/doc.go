// Package frozen holds what each version of the format wrote, in testdata/VERSION, and tests that it still opens.
// Those files are never changed. The keys among them protect nothing.
package frozen
