package rdma

import (
	"errors"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/rdma/internal/discover"
)

// layoutInterval is how often firmware, GIDs, PCIe link and interface names are
// read again while a port's state stays the same.
const layoutInterval = 30 * time.Second

// PortReader reads all ports of a sysfs tree, again and again. It is not safe
// for concurrent use.
type PortReader struct {
	root    string
	devices map[string]*deviceReader
	last    []model.Port
	// found is the last discovery. It holds for as long as the class directory lists the same names.
	found              []discover.Device
	names              []string
	foundAt, changedAt time.Time
}

// NewPortReader returns a reader of the tree at root, normally /sys.
func NewPortReader(root string) *PortReader {
	return &PortReader{root: root, devices: map[string]*deviceReader{}}
}

// Read returns the ports of the devices that there are now. With an error, it still
// returns all that it could read, and the last known values of the rest.
func (r *PortReader) Read() ([]model.Port, error) { return r.read(stallAfter) }

// ReadPorts reads a tree once, as PortReader does.
func ReadPorts(root string) ([]model.Port, error) { return NewPortReader(root).read(0) }

func (r *PortReader) read(stalledFor time.Duration) ([]model.Port, error) {
	found, err := r.discover()
	if err != nil {
		return r.last, err
	}
	maps.DeleteFunc(r.devices, func(name string, _ *deviceReader) bool {
		return !slices.ContainsFunc(found, func(d discover.Device) bool { return d.Name == name })
	})
	var group sync.WaitGroup
	for _, device := range found {
		if r.devices[device.Name] == nil {
			r.devices[device.Name] = &deviceReader{tree: newLiveTree(r.root, true)}
		}
		reader := r.devices[device.Name]
		group.Go(func() { reader.read(device) })
	}
	group.Wait()

	r.last = []model.Port{}
	var problems []error
	for _, device := range found {
		r.last = append(r.last, r.devices[device.Name].ports...)
		problems = append(problems, r.devices[device.Name].tree.problems(stalledFor)...)
	}
	if len(problems) > 0 {
		r.changedAt = time.Now()
	}
	return r.last, errors.Join(problems...)
}

// discover spares listing each device's ports, except while they may still be coming or going.
func (r *PortReader) discover() (found []discover.Device, err error) {
	var names []string
	if class, err := os.Open(filepath.Join(r.root, "class", "infiniband")); err == nil {
		names, _ = class.Readdirnames(0)
		_ = class.Close() // it was only read
	}
	if len(names) == 0 || !slices.Equal(names, r.names) {
		r.names, r.changedAt = names, time.Now()
	}
	if time.Since(r.changedAt) < stallAfter || time.Since(r.foundAt) >= layoutInterval {
		if r.found, err = discover.Devices(r.root); err != nil {
			r.changedAt = time.Now()
		}
		r.foundAt = time.Now()
	}
	return r.found, err
}

type deviceReader struct {
	tree      *liveTree
	excluded  bool
	readAt    time.Time
	adapter   model.Adapter
	layouts   []portLayout
	addresses map[string][]string
	ports     []model.Port
}

func (d *deviceReader) read(device discover.Device) {
	if d.readAt.IsZero() {
		d.tree.seldom(func() { d.excluded, d.readAt = isSwitchManagement(d.tree, device.Name), time.Now() })
	}
	if d.excluded {
		return
	}
	d.tree.beginPass()
	ports := make([]model.Port, len(device.Ports))
	for i, number := range device.Ports {
		ports[i] = readPort(d.tree, device.Name, number)
	}
	same := slices.EqualFunc(ports, d.ports, func(a, b model.Port) bool {
		return a.Number == b.Number && a.State == b.State && a.Layer == b.Layer && a.Rate == b.Rate
	})
	if !same || time.Since(d.readAt) >= layoutInterval {
		d.tree.seldom(func() { d.readLayouts(device) })
	}
	for i := range ports {
		d.layouts[i].complete(d.tree, &ports[i], d.adapter)
		for j, netdev := range ports[i].Netdevs {
			addresses := d.addresses[netdev.Name]
			ports[i].Netdevs[j].Addresses, ports[i].Netdevs[j].Unaddressed = addresses, addresses != nil && len(addresses) == 0
		}
	}
	d.ports = ports
}

func (d *deviceReader) readLayouts(device discover.Device) {
	d.adapter, d.readAt = readAdapter(d.tree, device.Name), time.Now()
	d.layouts, d.addresses = nil, map[string][]string{}
	for _, number := range device.Ports {
		layout := readLayout(d.tree, device.Name, number)
		d.layouts = append(d.layouts, layout)
		for _, dir := range layout.netdevs {
			d.addresses[filepath.Base(dir)] = addressesOf(filepath.Base(dir))
		}
	}
}

// addressesOf returns an interface's IP addresses, or nil if the kernel does not
// know it. Sysfs has no addresses, and they tell an interface that somebody
// configured from one that NetworkManager merely brought up.
func addressesOf(name string) []string {
	netdev, err := net.InterfaceByName(name)
	if err != nil {
		return nil
	}
	return routable(netdev.Addrs())
}

// HostAddresses returns the IP addresses by which other nodes can know this one.
func HostAddresses() []string { return routable(net.InterfaceAddrs()) }

func routable(addresses []net.Addr, err error) []string {
	if err != nil {
		return nil
	}
	names := []string{}
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
			names = append(names, network.IP.String())
		}
	}
	return names
}
