-- Slots coming and going, and being offered work. A worker holds one lease for all its slots.

local WORKER_LEASES = 'board:worker_leases'
local FREE_SLOTS = 'board:free_slots' -- the lingering ones first, since they answer sooner
local HOLDING_SLOTS = 'board:holding_slots' -- free, but with a suspended task
local OFFERED_SLOTS = 'board:offered_slots' -- by when
local OFFER_SECONDS = 1 -- an offer of work that a slot has not taken up by then is made again
local AT_ONCE = 64 -- the most that one call tidies up. The next call does more.

local function slots_of(worker) return 'board:slots_of:' .. worker end
local function busy_slots_of(worker) return 'board:busy_slots_of:' .. worker end -- by when a time slice ends

local function is_free(slot) return slot.mode == 'lingering' or slot.mode == 'idle' end

local function index_slot(slot)
  place(slot, FREE_SLOTS, slot.name, is_free(slot) and not slot.draining and (slot.mode == 'lingering' and 0 or 1))
  place(slot, HOLDING_SLOTS, slot.name, is_free(slot) and #slot.suspended > 0 and 0)
  place(slot, OFFERED_SLOTS, slot.name, slot.mode == 'offered' and slot.offered)
  place(slot, busy_slots_of(slot.worker), slot.name, slot.task and slot.review_at)
end

local function each_held_task(slot, visit)
  if slot.task then visit(slot.task) end
  for _, task in ipairs(slot.suspended) do visit(task) end
end

-- The slot that is calling. One that was given up for dead joins again, with nothing.
local function calling_slot()
  local slot = slots.get(request.slot)
  if slot then return slot end
  slot = {name = request.slot, worker = request.worker, host = request.host, mode = 'idle', suspended = {}, places = {}}
  slots.put(slot.name, slot)
  index_slot(slot)
  totals.working_slots = totals.working_slots + 1
  redis.call('SADD', slots_of(slot.worker), slot.name)
  redis.call('ZADD', WORKER_LEASES, lease_clock + request.lease, slot.worker)
  record(nil, {type = 'slot_joined', slot = slot.name, host = slot.host})
  return slot
end

local function drop_slot(name, reason)
  local slot = slots.get(name)
  if not slot then return end
  if slot.doomed then reason = 'staff killed its slot' end
  each_held_task(slot, function(task) end_task(slot, task, 'lost', reason, {error = reason}) end)
  remove_from_indexes(slot, name)
  slots.put(name, nil)
  if not slot.draining then totals.working_slots = totals.working_slots - 1 end
  redis.call('SREM', slots_of(slot.worker), name)
  if redis.call('EXISTS', slots_of(slot.worker)) == 0 then redis.call('ZREM', WORKER_LEASES, slot.worker) end
  record(nil, {type = 'slot_left', slot = name, reason = reason})
end

-- If it was only held up, it hears of this when it comes back.
local function drop_silent_slot(name)
  drop_slot(name, 'its slot stopped answering')
  ring(name, ORDERS)
end

local function drop_expired_workers()
  for _, worker in ipairs(due(WORKER_LEASES, lease_clock, 4)) do
    for _, name in ipairs(redis.call('SMEMBERS', slots_of(worker))) do drop_silent_slot(name) end
  end
end

-- Ring lingering slots, and return the idle ones that the caller should send a Celery message.
-- `preferred` names the slots that some new task prefers.
local function offer_work(preferred)
  local wanted, offers = totals.waiting, {}
  local function offer(slot)
    if slot.mode == 'lingering' then ring(slot.name, WORK) else table.insert(offers, slot.name) end
    slot.mode, slot.offered, wanted = 'offered', now, wanted - 1
    index_slot(slot)
  end

  for _, name in ipairs(due(OFFERED_SLOTS, now - OFFER_SECONDS, AT_ONCE)) do
    slots.get(name).mode = 'idle'
    index_slot(slots.get(name))
  end
  for _, name in ipairs(preferred) do
    if slots.get(name).places[FREE_SLOTS] then offer(slots.get(name)) end
  end
  for _, name in ipairs(redis.call('ZRANGE', HOLDING_SLOTS, 0, AT_ONCE)) do offer(slots.get(name)) end
  if wanted > 0 then
    for _, name in ipairs(redis.call('ZRANGE', FREE_SLOTS, 0, wanted - 1)) do offer(slots.get(name)) end
  end
  return offers
end
