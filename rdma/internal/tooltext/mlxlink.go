package tooltext

import (
	"strconv"
	"strings"

	"github.com/rdmawatch/rdmawatch/model"
	"github.com/rdmawatch/rdmawatch/rdma/internal/decode"
)

// linkQualityTokens read mlxlink, which puts a space before each colon.
func linkQualityTokens() []token {
	field := func(name string, telling bool, expr string, assign func(*reading, string)) token {
		return set(linkQuality, name, telling, expr, assign)
	}
	ber := func(r *reading, v string) {
		value, _ := strconv.ParseFloat(v, 64)
		r.BER = max(r.BER, min(value, 1))
	}
	return []token{
		field("phys", true, `Physical state : (\w+)`, func(r *reading, v string) {
			if r.Phys = decode.Phys(v); strings.HasPrefix(v, "ETH_") {
				r.Phys, r.Layer = "", model.Ethernet
			}
		}),
		field("state", true, `\bState : (Active|Polling|Disable|Down|Close port|Physical LinkUp)\b`, func(r *reading, v string) {
			switch strings.ToLower(v) {
			case "active":
				r.State = model.StateActive
			case "physical linkup":
			default:
				r.State = model.StateDown
			}
		}),
		field("speed", false, `\bSpeed : (IB-\w+|\d+G\w*)`, func(r *reading, v string) {
			if name, ok := strings.CutPrefix(v, "IB-"); ok {
				r.Layer, r.Active.Speed = model.InfiniBand, model.ParseSpeed(name)
			} else {
				r.Layer, r.Rate = model.Ethernet, decode.Float(v)
			}
		}),
		field("width", false, `\bWidth : (\d+x)`, func(r *reading, v string) { r.Active.Width = decode.Width(v) }),
		field("opcode", true, `Status Opcode : (\d+)`, func(r *reading, v string) { r.Opcode = decode.Int(v) }),
		field("advice", false, `\bRecommendation : (\w)`, func(*reading, string) {}),
		field("effective", true, `Effective Physical BER : ([\d.]+E-\d+)`, ber),
		field("symbol", true, `Symbol BER : ([\d.]+E-\d+)`, ber),
	}
}
