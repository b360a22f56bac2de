// Package browser tests the console in headless Chromium, and measures its pages at a large site.
// With SYNCH_SCREENSHOTS set to a folder, the test leaves there a picture of each page, wide and narrow.
package browser
