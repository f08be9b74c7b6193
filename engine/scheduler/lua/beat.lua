-- A slot or a driver's supervisor renews its lease. Whoever beats also reaps those who did not.

local reply = {orphans = {}, ended_apps = {}}

local slot = request.slot and renew_slot()
if request.app then
  reply.alive = apps[request.app] ~= nil
  if reply.alive then apps[request.app].expires = now + request.lease end
end

for name, other in pairs(slots) do
  if other.expires < now then drop_slot(name, 'its slot stopped answering') end
end
for app_id, app in pairs(apps) do
  if app.expires < now then
    drop_app(app_id)
    table.insert(reply.orphans, app_id)
  end
end

if slot then
  for _, app_id in ipairs(request.apps) do
    if not apps[app_id] then table.insert(reply.ended_apps, app_id) end
  end

  local function is_wanted(task) return sets[task.set] and not task.killed end
  local kept = {}
  for _, task in ipairs(slot.suspended) do
    if is_wanted(task) then table.insert(kept, task) else end_task(request.slot, task, 'killed', '') end
  end
  slot.suspended, reply.suspended = kept, kept

  local task = slot.task
  reply.kill = not (task and is_wanted(task))
  if not reply.kill and now >= task.since + request.time_slice then
    -- The task has had its slice. It gives way if, were this slot free, another pool would get it.
    count_running(sets[task.set], -1)
    local next_set = choose(request.slot)
    reply.suspend = next_set and sets[next_set].pool ~= task.pool and pool_before(sets[next_set].pool, task.pool)
    count_running(sets[task.set], 1)
    for _, other in pairs(slots) do
      if other.mode == 'offered' and now < other.offered + 1 then reply.suspend = false end -- help is on its way
    end
  end
else
  reply.offers = offer_work()
end

save()
return cjson.encode(reply)
