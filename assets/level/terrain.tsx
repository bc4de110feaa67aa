<?xml version='1.0' encoding='UTF-8'?>
<tileset version="1.10" name="terrain" tilewidth="64" tileheight="32" tilecount="21" columns="5">
 <image source="terrain.png" width="320" height="160" />
 <tile id="0" type="Terrain">
  <properties>
   <property name="ground" type="string" value="basalt" />
  </properties>
 </tile>
 <tile id="1" type="Terrain">
  <properties>
   <property name="ground" type="string" value="brick" />
  </properties>
 </tile>
 <tile id="2" type="Terrain">
  <properties>
   <property name="ground" type="string" value="cliff" />
  </properties>
 </tile>
 <tile id="3" type="Terrain">
  <properties>
   <property name="ground" type="string" value="cobble" />
  </properties>
 </tile>
 <tile id="4" type="Terrain">
  <properties>
   <property name="ground" type="string" value="darkbrick" />
  </properties>
 </tile>
 <tile id="5" type="Terrain">
  <properties>
   <property name="ground" type="string" value="dirt" />
  </properties>
 </tile>
 <tile id="6" type="Terrain">
  <properties>
   <property name="ground" type="string" value="flagstone" />
  </properties>
 </tile>
 <tile id="7" type="Terrain">
  <properties>
   <property name="ground" type="string" value="grass" />
  </properties>
 </tile>
 <tile id="8" type="Terrain">
  <properties>
   <property name="ground" type="string" value="meadow" />
  </properties>
 </tile>
 <tile id="9" type="Terrain">
  <properties>
   <property name="ground" type="string" value="palisade" />
  </properties>
 </tile>
 <tile id="10" type="Terrain">
  <properties>
   <property name="ground" type="string" value="planks" />
  </properties>
 </tile>
 <tile id="11" type="Terrain">
  <properties>
   <property name="ground" type="string" value="plaster" />
  </properties>
 </tile>
 <tile id="12" type="Terrain">
  <properties>
   <property name="ground" type="string" value="rock" />
  </properties>
 </tile>
 <tile id="13" type="Terrain">
  <properties>
   <property name="ground" type="string" value="sand" />
  </properties>
 </tile>
 <tile id="14" type="Terrain">
  <properties>
   <property name="ground" type="string" value="shingles" />
  </properties>
 </tile>
 <tile id="15" type="Terrain">
  <properties>
   <property name="ground" type="string" value="snow" />
  </properties>
 </tile>
 <tile id="16" type="Terrain">
  <properties>
   <property name="fluid" type="string" value="water" />
   <property name="ground" type="string" value="sand" />
   <property name="height" type="float" value="-0.5" />
  </properties>
 </tile>
 <tile id="17" type="Terrain">
  <properties>
   <property name="fluid" type="string" value="water" />
   <property name="ground" type="string" value="sand" />
   <property name="height" type="float" value="-1.0" />
  </properties>
 </tile>
 <tile id="18" type="Terrain">
  <properties>
   <property name="fluid" type="string" value="lava" />
   <property name="ground" type="string" value="basalt" />
  </properties>
 </tile>
 <tile id="19" type="Terrain">
  <properties>
   <property name="wall" type="float" value="1.5" />
   <property name="wall_texture" type="string" value="darkbrick" />
  </properties>
 </tile>
 <tile id="20" type="Terrain">
  <properties>
   <property name="wall" type="float" value="1.1" />
   <property name="wall_texture" type="string" value="palisade" />
  </properties>
 </tile>
</tileset>