//go:build !windows

package winsource

// Local returns this system if it is Windows, and else nil.
func Local() System { return nil }
