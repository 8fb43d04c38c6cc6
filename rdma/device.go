// Package rdma reads what RDMA hardware says about itself, from sysfs and from
// the output of the usual tools. It never writes to a device.
package rdma

import (
	"cmp"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/rdma/internal/decode"
)

// tree is a sysfs tree, live or saved. Paths are relative to its root, and
// whatever cannot be read is empty.
type tree interface {
	read(path string) string
	list(dir string) []string
	// pci returns the address of the PCI function behind a device.
	pci(device string) string
}

func deviceDir(device string) string { return "class/infiniband/" + device }

func portDir(device string, number int) string {
	return deviceDir(device) + "/ports/" + strconv.Itoa(number)
}

// isSwitchManagement recognises the ConnectX functions that manage NVSwitches.
// They are no fabric ports, and polling them makes the kernel log errors.
func isSwitchManagement(t tree, device string) bool {
	return strings.Contains(t.read(deviceDir(device)+"/device/vpd"), "SW_MNG")
}

func readAdapter(t tree, device string) model.Adapter {
	read := func(name string) string { return t.read(deviceDir(device) + "/" + name) }
	adapter := model.Adapter{
		PCI: t.pci(device), NodeGUID: decode.GUID(read("node_guid")), Firmware: read("fw_ver"), Board: read("board_id"),
		Virtual: slices.Contains(t.list(deviceDir(device)+"/device"), "physfn"),
		PCIe: model.PCIe{
			Speed: decode.Float(read("device/current_link_speed")), Width: pcieWidth(read("device/current_link_width")),
			MaxSpeed: decode.Float(read("device/max_link_speed")), MaxWidth: pcieWidth(read("device/max_link_width")),
		},
	}
	decode.SetChipByType(&adapter, read("hca_type"))
	decode.SetChip(&adapter, decode.Int(read("device/vendor")), decode.Int(read("device/device")))
	return adapter
}

// pcieWidth drops the all-ones that a function without a link of its own reads as.
func pcieWidth(s string) int {
	if width := decode.Int(s); width <= 32 {
		return width
	}
	return 0
}

// portLayout is the part of a port that seldom changes.
type portLayout struct {
	guid string
	gids []model.GID
	// netdevs holds the directories of its interfaces.
	netdevs []string
	// ipoib tells of each whether it is IPoIB.
	ipoib []bool
}

func readLayout(t tree, device string, number int) portLayout {
	dir := portDir(device, number)
	layout := portLayout{guid: decode.GUID(t.read(dir + "/gids/0"))}
	// A table has up to 1,024 slots and fills from the front.
	const mostGIDs, longestGap = 64, 16
	var names []string
	for index, gap := 0, 0; gap < longestGap && len(layout.gids) < mostGIDs; index++ {
		slot := strconv.Itoa(index)
		text := t.read(dir + "/gids/" + slot)
		address, err := netip.ParseAddr(text)
		if err != nil || decode.GUID(text) == "" {
			gap++
			continue
		}
		gap = 0
		layout.gids = append(layout.gids, model.GID{Index: index, Address: address.String(), Type: t.read(dir + "/gid_attrs/types/" + slot)})
		if name := t.read(dir + "/gid_attrs/ndevs/" + slot); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	layout.netdevs = findNetdevs(t, device, number, layout.guid, names)
	for _, dir := range layout.netdevs {
		layout.ipoib = append(layout.ipoib, isIPoIB(t, dir))
	}
	return layout
}

func findNetdevs(t tree, device string, number int, guid string, named []string) []string {
	var dirs []string
	add := func(dir string) {
		if !slices.ContainsFunc(dirs, func(known string) bool { return path.Base(known) == path.Base(dir) }) {
			dirs = append(dirs, dir)
		}
	}
	for _, name := range t.list(deviceDir(device) + "/device/net") {
		dir := deviceDir(device) + "/device/net/" + name
		if t.read(dir+"/type") == "" {
			dir = "class/net/" + name
		}
		// Older drivers count ports in dev_id, newer ones in dev_port.
		if max(decode.Int(t.read(dir+"/dev_port")), decode.Int(t.read(dir+"/dev_id"))) == number-1 {
			add(dir)
		}
	}
	for _, name := range named {
		add("class/net/" + name)
	}
	if len(dirs) > 0 || guid == "" {
		return dirs
	}
	for _, name := range t.list("class/net") {
		if dir := "class/net/" + name; isIPoIB(t, dir) && decode.GUID(t.read(dir+"/address")) == guid {
			add(dir)
		}
	}
	return dirs
}

func isIPoIB(t tree, dir string) bool {
	const arphrdInfiniBand = "32"
	return t.read(dir+"/type") == arphrdInfiniBand
}

// readPort reads what can change at any moment.
func readPort(t tree, device string, number int) model.Port {
	read := func(name string) string { return t.read(portDir(device, number) + "/" + name) }
	port := model.Port{
		Device: device, Number: number,
		State: decode.State(read("state")), Phys: decode.Phys(read("phys_state")),
		// Kernels from before RoCE have no link_layer.
		Layer: decode.Layer(read("link_layer")),
	}
	port.Rate, port.Active = decode.Rate(read("rate"))
	if port.Layer == model.InfiniBand || port.Layer == "" {
		port.LID, port.SMLID = decode.LID(read("lid")), decode.LID(read("sm_lid"))
	}
	if port.LID > 0 {
		port.Layer = cmp.Or(port.Layer, model.InfiniBand)
	}
	return port
}

func (l portLayout) complete(t tree, port *model.Port, adapter model.Adapter) {
	port.Adapter, port.GUID, port.GIDs = adapter, l.guid, l.gids
	for i, dir := range l.netdevs {
		const flagUp = 1
		netdev := model.Netdev{Name: path.Base(dir), IPoIB: l.ipoib[i], MTU: decode.Int(t.read(dir + "/mtu"))}
		flags := t.read(dir + "/flags")
		// Without flags, carrier tells: the kernel refuses to read it while the interface is down.
		if flags == "" || decode.Int(flags)&flagUp != 0 {
			carrier := t.read(dir + "/carrier")
			netdev.Enabled, netdev.NoCarrier = flags != "" || carrier != "", carrier == "0"
		}
		if netdev.IPoIB {
			netdev.Mode = t.read(dir + "/mode")
		}
		port.Netdevs = append(port.Netdevs, netdev)
	}
}

// readCounters returns the counters that can be read. One that cannot is left out, never 0.
func readCounters(t tree, device string, number int) map[string]uint64 {
	values := map[string]uint64{}
	for _, group := range []string{"/counters/", "/hw_counters/"} {
		dir := portDir(device, number) + group
		for _, name := range t.list(dir) {
			if name == "lifespan" { // a setting
				continue
			}
			if value, err := strconv.ParseUint(t.read(dir+name), 10, 64); err == nil {
				values[name] = value
			}
		}
	}
	return values
}
