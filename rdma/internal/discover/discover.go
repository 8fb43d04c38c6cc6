// Package discover lists RDMA devices and their ports with rdmamap.
package discover

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/Mellanox/rdmamap"
)

// rootMutex guards rdmamap's root, which is a variable of the whole process.
var rootMutex sync.Mutex

// Device is an RDMA device's name and port numbers.
type Device struct {
	Name  string
	Ports []int
}

// Devices lists the devices under a sysfs root, by name. A host without the
// RDMA core has none, and that is no error.
func Devices(root string) ([]Device, error) {
	class := filepath.Join(root, "class", "infiniband")
	// rdmamap swallows errors, which would make an unreadable tree look empty.
	entries, err := os.ReadDir(class)
	if os.IsNotExist(err) {
		_, err = os.Stat(root)
		return nil, err
	} else if err != nil {
		return nil, err
	}

	rootMutex.Lock()
	defer rootMutex.Unlock()
	defer func(saved string) { rdmamap.RdmaClassDir = saved }(rdmamap.RdmaClassDir)
	rdmamap.RdmaClassDir = class

	names := rdmamap.GetRdmaDeviceList()
	// It lists only symlinks, and a copied tree has directories in their place.
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	var devices []Device
	for _, name := range slices.Compact(names) {
		device := Device{Name: name}
		for _, port := range rdmamap.GetPorts(name) {
			if number, err := strconv.Atoi(port); err == nil {
				device.Ports = append(device.Ports, number)
			}
		}
		slices.Sort(device.Ports)
		devices = append(devices, device)
	}
	return devices, nil
}
