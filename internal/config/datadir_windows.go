package config

import (
	"cmp"

	"golang.org/x/sys/windows"
)

// systemPaths does not go by the environment, in which the service and its installer may differ.
func systemPaths() (dataDir, file string) {
	programData, _ := windows.KnownFolderPath(windows.FOLDERID_ProgramData, 0)
	dataDir = cmp.Or(programData, `C:\ProgramData`) + `\rdmawatch`
	return dataDir, dataDir + `\config.yaml`
}
