package retention

import (
	"encoding/binary"

	"crumbs/model/day"
)

// Phone stands for one installation of the app in one employee's hands.
func (k *Key) Phone(employee, installation string) int64 {
	return int64(binary.LittleEndian.Uint64(k.sum("phone", []byte(day.Fold(employee)), []byte(installation))))
}
