-- Who gets the next free slot.

local OFFER_SECONDS = 1 -- an offer of work that a slot has not taken up by then is made again

local function is_needy(name) return (running.pool[name] or 0) < pools[name].min_share end

-- Pools under their minimum share first, the furthest under it leading; then the least slot time per weight.
local function pool_before(a, b)
  if is_needy(a) ~= is_needy(b) then return is_needy(a) end
  local a_has, b_has = pools[a].used, pools[b].used
  if is_needy(a) then
    a_has, b_has = (running.pool[a] or 0) / pools[a].min_share, (running.pool[b] or 0) / pools[b].min_share
  end
  if a_has ~= b_has then return a_has < b_has end
  return a < b
end

-- Whether one task set is served before another: by their pools, then by the pool's own mode, then by arrival.
local function set_before(a_id, b_id)
  local a, b = sets[a_id], sets[b_id]
  if not state.fifo then
    if a.pool ~= b.pool then return pool_before(a.pool, b.pool) end
    if pools[a.pool].mode == 'FAIR' and a.used ~= b.used then return a.used < b.used end
  end
  if a.order ~= b.order then return a.order < b.order end
  return a_id < b_id
end

local function under_cap(set)
  local cap = apps[set.app].cap
  return cap == 0 or (running.app[set.app] or 0) < cap
end

-- The queue that this slot may take from: its own, then the common one, then, after the wait, another slot's.
local function queue_for(set, slot_name)
  if set.queues[slot_name] then return slot_name end
  if set.queues[ANYWHERE] then return ANYWHERE end
  for _, home in ipairs(sorted_keys(set.queues)) do
    if now >= set.anywhere_from or not slots[home] or slots[home].draining then return home end
  end
end

local function suspended_index(slot, set_id)
  for index, task in ipairs(slot.suspended) do
    if task.set == set_id then return index end
  end
end

-- Returns the task set that this slot should serve next, and the earliest time at which a task that is waiting for
-- another slot may run here.
local function choose(slot_name)
  local slot, best, retry_at = slots[slot_name], nil, nil
  for set_id, set in pairs(sets) do
    if under_cap(set) then
      if suspended_index(slot, set_id) or (not slot.draining and queue_for(set, slot_name)) then
        if not best or set_before(set_id, best) then best = set_id end
      elseif set.waiting > 0 and not slot.draining then
        retry_at = math.min(retry_at or math.huge, set.anywhere_from)
      end
    end
  end
  return best, retry_at
end

-- A pool that starts to ask gets no credit for the time when it did not: it is levelled with the pool that is next
-- in line or, if none is waiting, with the one that has had most.
local function wake_pool(name)
  local asking = {}
  for _, set in pairs(sets) do
    if set.waiting > 0 and under_cap(set) then asking[set.pool] = true end
  end
  for _, slot in pairs(slots) do
    for _, task in ipairs(slot.suspended) do asking[task.pool] = true end
  end
  if asking[name] then return end
  local least, most = nil, 0
  for other, pool in pairs(pools) do
    if asking[other] then least = math.min(least or math.huge, pool.used) end
    most = math.max(most, pool.used)
  end
  pools[name].used = math.max(pools[name].used, least or most)
end

-- Ring lingering slots, and return the idle ones that the caller should send a Celery message.
local function offer_work()
  local wanted, homes, offers = 0, {}, {}
  for _, set in pairs(sets) do
    if under_cap(set) then
      wanted = wanted + set.waiting
      for home in pairs(set.queues) do homes[home] = true end
    end
  end
  local function offer(name, slot)
    if slot.mode == 'lingering' then redis.call('PUBLISH', 'board:bell:' .. name, '') else offers[#offers + 1] = name end
    slot.mode, slot.offered, wanted = 'offered', now, wanted - 1
  end
  local function is_free(slot)
    if slot.mode == 'offered' then return now > slot.offered + OFFER_SECONDS end
    return slot.mode == 'lingering' or slot.mode == 'idle'
  end
  local names = sorted_keys(slots)
  -- First the slots that some task prefers, or that hold a suspended one.
  for _, name in ipairs(names) do
    local slot = slots[name]
    if is_free(slot) and ((homes[name] and not slot.draining) or #slot.suspended > 0) then offer(name, slot) end
  end
  -- Then any others, the lingering ones first, since they answer sooner.
  for _, lingering_only in ipairs({true, false}) do
    for _, name in ipairs(names) do
      local slot = slots[name]
      if wanted > 0 and is_free(slot) and not slot.draining and (slot.mode == 'lingering' or not lingering_only) then
        offer(name, slot)
      end
    end
  end
  return offers
end
