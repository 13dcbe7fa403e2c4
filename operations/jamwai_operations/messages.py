"""The one-line messages that the user sees, in the language of their prompt."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jamwai_core.text.normal import one_line

if TYPE_CHECKING:
    from jamwai_core.memories.memory import MemoryJson

_TEXTS = {
    "created": (
        "saved #{id} ({scope}): {text} · undo: “forget #{id}”",
        "จำแล้ว #{id} ({scope}): {text} · ยกเลิก: “ลืม #{id}”",
    ),
    "reinforced": (
        "already knew #{id} ({scope}): {text} · to drop it: “forget #{id}”",
        "จำไว้อยู่แล้ว #{id} ({scope}): {text} · ถ้าไม่ต้องการ: “ลืม #{id}”",
    ),
    "superseded": (
        "#{id} replaces #{other} ({scope}): “{old}” → “{text}” · undo: “restore memory #{other}”",
        "#{id} แทนที่ #{other} ({scope}): “{old}” → “{text}” · ยกเลิก: “กู้ความจำ #{other}”",
    ),
    "learned": (
        "you said this in two sessions, so it is now #{id} ({scope}): {text}"
        " · undo: “forget #{id}”",
        "คุณบอกเรื่องนี้ในสองเซสชัน จึงจำเป็น #{id} ({scope}): {text} · ยกเลิก: “ลืม #{id}”",
    ),
    "approved": (
        "approved #{id} ({scope}): {text} · undo: “forget #{id}”",
        "อนุมัติ #{id} ({scope}): {text} · ยกเลิก: “ลืม #{id}”",
    ),
    "edited": (
        "changed #{id} ({scope}): {text} · earlier wording: jamwai show {id}",
        "แก้ไข #{id} ({scope}): {text} · ดูข้อความเดิม: jamwai show {id}",
    ),
    "forgotten": (
        "forgot #{id} ({scope}): {text} · undo within 7 days: “restore memory #{id}”",
        "ลืม #{id} แล้ว ({scope}): {text} · ยกเลิกได้ใน 7 วัน: “กู้ความจำ #{id}”",
    ),
    "forgotten_interaction": (
        "forgot i{other} from the history · it is erased in 7 days",
        "ลืม i{other} จากประวัติแล้ว · จะลบถาวรใน 7 วัน",
    ),
    "retired": (
        "marked #{id} as wrong ({scope}): {text} · undo: “restore memory #{id}”",
        "ทำเครื่องหมายว่า #{id} ผิด ({scope}): {text} · ยกเลิก: “กู้ความจำ #{id}”",
    ),
    "restored": (
        "restored #{id} ({scope}): {text} · undo: “forget #{id}”",
        "กู้ #{id} แล้ว ({scope}): {text} · ยกเลิก: “ลืม #{id}”",
    ),
    "pinned": (
        "pinned #{id} ({scope}): {text} · undo: jamwai unpin {id}",
        "ปักหมุด #{id} ({scope}): {text} · ยกเลิก: jamwai unpin {id}",
    ),
    "unpinned": (
        "unpinned #{id} ({scope}): {text} · undo: jamwai pin {id}",
        "ถอนหมุด #{id} ({scope}): {text} · ยกเลิก: jamwai pin {id}",
    ),
    "pins": (
        "{count} pinned memories do not fit at the start of a session. Unpin or shorten some.",
        "ความจำที่ปักหมุด {count} รายการใส่ไม่พอตอนเริ่มเซสชัน ถอนหมุดหรือย่อบางรายการ",
    ),
    "renamed": (
        "this folder's remote has changed, and its memories are still under {old}."
        " To bring them along: jamwai project merge {old}",
        "remote ของโฟลเดอร์นี้เปลี่ยนไป ความจำเดิมยังอยู่ที่ {old} ย้ายมาด้วย: jamwai project merge {old}",
    ),
    "shared_guard": (
        "this repository's {file} is a guard: #{id} will stop {what} · to mute it: “forget #{id}”",
        "{file} ของ repository นี้เป็น guard: #{id} จะหยุด {what} · ปิดด้วย: “ลืม #{id}”",
    ),
    "skipped": ("skipped {file}. {cause}", "ข้ามไฟล์ {file} {cause}"),
    "slip": ("check {file}. {cause}", "ตรวจไฟล์ {file} {cause}"),
    "loading": (
        "this repository's shared memories are still being read. Your own already hold.",
        "กำลังอ่านความจำที่แชร์ใน repository นี้ ความจำของคุณเองใช้ได้แล้ว",
    ),
    "redacted": (
        "part of #{id} looked like a secret, and was saved as [redacted]"
        " · see it: jamwai show {id}",
        "บางส่วนของ #{id} ดูเป็นความลับ จึงบันทึกเป็น [redacted] · ดูได้ที่: jamwai show {id}",
    ),
    "bootstrapping": (
        "reading this project's documents. You will be told when that is done.",
        "กำลังอ่านเอกสารของโปรเจกต์นี้ เสร็จแล้วจะแจ้งให้ทราบ",
    ),
    "bootstrapped": (
        "read this project's documents: {added} memories added, {changed} changed"
        " · undo: jamwai undo",
        "อ่านเอกสารของโปรเจกต์แล้ว: เพิ่ม {added} รายการ แก้ไข {changed} รายการ · ยกเลิก: jamwai undo",
    ),
    "exporting": ("exporting to {path}", "กำลังสำรองไว้ที่ {path}"),
    "job_failed": (
        "work that ran in the background failed. `jamwai doctor` shows why.",
        "งานที่ทำอยู่เบื้องหลังล้มเหลว ดูสาเหตุด้วย `jamwai doctor`",
    ),
    "guarding": ("#{id} will stop {what}", "#{id} จะหยุด {what}"),
    "denied": (
        "#{id} stopped a call: {text} · to lift it for this session: “allow #{id}”",
        "#{id} หยุดคำสั่งไว้: {text} · ยกเว้นในเซสชันนี้: “อนุญาต #{id}”",
    ),
    "allowed": (
        "guard #{id} is lifted for this session: {text}",
        "ยกเว้น #{id} ในเซสชันนี้แล้ว: {text}",
    ),
    "tampering": (
        "this command could lift or weaken a guard. If you want that, run it yourself.",
        "คำสั่งนี้อาจยกเลิกหรือลดการป้องกัน ถ้าต้องการให้รันด้วยตัวเอง",
    ),
    "unguarded": ("guards are off. {cause}", "ตอนนี้การป้องกันไม่ทำงาน {cause}"),
    "candidates": (
        "{count} possible memories are waiting: jamwai review",
        "มี {count} รายการรอให้ตรวจ: jamwai review",
    ),
    "exported": ("exported to {path}", "สำรองไว้ที่ {path}"),
    "keywords": ("searching by keywords only. {cause}", "ตอนนี้ค้นด้วยคีย์เวิร์ดเท่านั้น {cause}"),
    "down": ("memory is down. {cause}", "ระบบความจำใช้ไม่ได้ {cause}"),
    "slow": ("memory did not answer in time. {cause}", "ระบบความจำตอบไม่ทัน {cause}"),
    "off": (
        "memory is off for this project. To turn it on: jamwai project on",
        "ปิดความจำของโปรเจกต์นี้อยู่ เปิดด้วย: jamwai project on",
    ),
}
_PARTS = {
    "queued": ("What you said is queued.", "ข้อความของคุณเข้าคิวไว้แล้ว"),
    "global": ("global, all projects", "global ทุกโปรเจกต์"),
    "project": ("project {name}", "โปรเจกต์ {name}"),
    "pin": (", pinned", " ปักหมุด"),
    "forbids": ("the commands {patterns}", "คำสั่ง {patterns}"),
    "protects": ("changes to {patterns}", "การแก้ไข {patterns}"),
    "requires": (
        "{commands} until {patterns} has passed since the last edit",
        "{commands} จนกว่า {patterns} จะผ่านหลังการแก้ไขล่าสุด",
    ),
}


def text(message: str, language: str, /, **values: str | int | None) -> str:
    wording = (_TEXTS.get(message) or _PARTS[message])[language == "th"].format(**values)
    return wording if message in _PARTS else f"Jamwai: {wording}"


def stopped_by(memory: MemoryJson, language: str = "en") -> str:
    """Say exactly what a guard stops. It is empty for a memory that is none."""

    def listed(patterns: list[str]) -> str:
        return ", ".join(f"`{one_line(pattern)}`" for pattern in patterns)

    rules = {
        "forbids": memory["forbids"],
        "protects": memory["protects"],
        "requires": memory["requires"],
    }
    return "; ".join(
        text(name, language, patterns=listed(patterns), commands=listed(memory["commands"]))
        for name, patterns in rules.items()
        if patterns
    )
