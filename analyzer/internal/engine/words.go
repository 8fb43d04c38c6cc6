package engine

import "slices"

// mostWords bounds what agents can make the engine remember.
const mostWords = 10_000

// words holds one copy of each string that thousands of ports have in common.
type words map[string]string

func share[T ~string](w words, texts ...*T) {
	for _, text := range texts {
		if known, ok := w[string(*text)]; ok {
			*text = T(known)
		} else if len(w) < mostWords && len(*text) < 100 {
			w[string(*text)] = string(*text)
		}
	}
}

// compact drops what decoding has wasted on a node that stays in memory: copies of common strings, and spare capacity.
func (w words) compact(n *node) {
	n.Addresses = slices.Clone(n.Addresses)
	for _, s := range n.Slots {
		port := &s.Port
		share(w, &s.Key, &port.Device, &port.PCI, &port.Firmware, &port.Board, &port.Chip, &s.Best.Device, &s.Best.PCI)
		share(w, &port.State)
		share(w, &port.Phys)
		share(w, &port.Layer, &s.Best.Layer)
		port.GIDs, port.Netdevs = slices.Clone(port.GIDs), slices.Clone(port.Netdevs)
		for i := range port.Netdevs {
			share(w, &port.Netdevs[i].Name, &port.Netdevs[i].Mode)
		}
	}
	for _, p := range n.Paths {
		share(w, &p.Device, &p.PeerDevice)
	}
}
